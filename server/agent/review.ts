import { relative, resolve } from 'node:path';
import * as z from 'zod/mini';
import { masked } from '../masking/known-secrets';
import { assistantMessage, textOf, userMessage } from '../model/history';
import { canAsk } from '../policy/policy';
import { Finding } from '../protocol/items';
import type { ParsedParams } from '../protocol/methods';
import { pathProblem } from '../sandbox/model-paths';
import { Toolbox } from '../tools/toolbox';
import { anchorFindings } from './anchor-findings';
import { runAgent } from './loop';
import reviewPrompt from './review-prompt.md';
import type { AgentTurn, Aside } from './turn';

export type ReviewTarget = ParsedParams<'review/start'>['target'];

const Report = z.object({ summary: z.string(), findings: z.array(Finding) });
const severities = ['critical', 'high', 'medium', 'low'];

function describe(target: ReviewTarget): { title: string; task: string } {
  const about = (title: string, how: string) => ({ title, task: `Review ${title}. ${how}` });
  switch (target.type) {
    case 'uncommittedChanges':
      return about(
        'the uncommitted changes',
        '`git diff HEAD` shows them, and `git status --short` the new files, which count too.',
      );
    case 'baseBranch':
      return about(`the changes since ${target.branch}`, `\`git diff --merge-base '${target.branch}'\` shows them.`);
    case 'commit':
      return about(`commit ${target.sha}`, `\`git show '${target.sha}'\` shows it.`);
    case 'custom':
      return { title: target.instructions, task: target.instructions };
  }
}

/** Reviews with fresh eyes and no means to write. The thread's own history gets only the request and the findings. */
export async function runReview(turn: AgentTurn, target: ReviewTarget): Promise<void> {
  const { title, task } = describe(target);
  const { $schema: _, ...outputSchema } = z.toJSONSchema(Report, { reused: 'inline' });
  const aside: Aside = {
    history: [userMessage(masked(task), 'input')],
    outputSchema,
    settings: {
      baseInstructions: reviewPrompt,
      model: turn.config.review_model ?? turn.settings.model,
      sandbox: { type: 'readOnly', networkAccess: false },
      // Where there is no sandbox, git itself needs the user's leave.
      approvalPolicy: canAsk(turn.settings.approvalPolicy) ? 'on-request' : 'never',
      grants: [],
    },
  };
  const leave = (review: string, findings: Finding[]) =>
    turn.record(turn.start({ type: 'exitedReviewMode', review, 'reins/findings': findings }));

  turn.record(turn.start({ type: 'enteredReviewMode', review: title }));
  try {
    await turn.aside(aside, () => runAgent(turn, { toolbox: Toolbox.forReview, hidesText: true }));
  } catch (error) {
    // Clients stay in review mode until they are told.
    leave('The review did not finish.', []);
    throw error;
  }
  const answer = aside.history.at(-1);
  const { text, findings, isProse } = readReport(
    answer?.type === 'message' && answer.role === 'assistant' ? textOf(answer.content) : '',
    turn.settings.cwd,
  );
  if (isProse) turn.warn('The review is not in the form that was asked for, so its findings could not be listed.');
  leave(text, anchorFindings(findings, turn.settings.cwd, turn.guard.secrecy));
  turn.record(turn.start({ type: 'agentMessage', text, phase: 'final_answer' }), [
    userMessage(task, 'input'),
    assistantMessage(text),
  ]);
}

function readReport(answer: string, cwd: string): { text: string; findings: Finding[]; isProse?: true } {
  let report: z.output<typeof Report>;
  try {
    // Models without structured output wrap it in a code fence.
    report = z.parse(Report, JSON.parse(answer.slice(answer.indexOf('{'), answer.lastIndexOf('}') + 1)));
  } catch {
    return { text: answer || 'The model gave no review.', findings: [], isProse: true };
  }
  const findings = report.findings
    .map(({ file, startLine, endLine, ...rest }) => {
      const first = Math.max(1, Math.round(startLine));
      // Clients open these files unasked.
      const path = pathProblem(cwd, resolve(cwd, file)) ? cwd : resolve(cwd, file);
      return { ...rest, file: path, startLine: first, endLine: Math.max(first, Math.round(endLine)) };
    })
    .sort((a, b) => severities.indexOf(a.severity) - severities.indexOf(b.severity));
  const entries = findings.map(({ file, startLine, severity, title, body }) => {
    const place = `${relative(cwd, file)}:${startLine}`;
    return `- **${title}** (${severity}, [${place}](<${place}>))\n  ${body.replaceAll('\n', '\n  ')}`;
  });
  return { text: [report.summary, ...entries].join('\n\n'), findings };
}
