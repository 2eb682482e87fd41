import { useState } from 'react';
import { revealInvisible } from '../../server/client/display';
import type { Result } from '../../server/protocol/methods';
import { useChat } from '../context';
import { Button, IconButton } from '../controls';
import { useAction, useRequest } from '../use-request';
import { Entry, Section } from './section';

type Rule = Result<'reins/rules/list'>['rules'][number];

const effects = { allow: 'Allowed in the sandbox', allow_unsandboxed: 'Allowed outside the sandbox', deny: 'Denied' };
const keyOf = ({ source, project, kind, rule }: Rule) => JSON.stringify([source, project, kind, rule]);

export function Rules({ cwd, trigger }: { cwd: string; trigger: unknown }) {
  const { host } = useChat();
  const { data, error, reload } = useRequest('reins/rules/list', { cwd }, trigger);
  const action = useAction();
  /** A removed rule keeps its place, so that Undo is at hand and a double click removes no other. */
  const [kept, setKept] = useState<Rule[]>([]);
  const present = new Set(data?.rules.map(keyOf));
  const rows = new Map([...kept, ...(data?.rules ?? [])].map((rule) => [keyOf(rule), rule]));

  async function write({ kind, rule, project }: Rule, isWanted: boolean) {
    setKept([...rows.values()]);
    await host.request('reins/rules/write', { kind, rule, project, present: isWanted });
    reload();
  }

  function actionFor(rule: Rule, isThere: boolean) {
    if (!rule.saved) {
      const open = () => host.act({ type: 'openLink', target: rule.source, cwd });
      return <IconButton icon="go-to-file" label={`Open ${rule.source}`} onClick={open} />;
    }
    const verb = isThere ? 'Remove' : 'Undo';
    return (
      <Button aria-label={`${verb}: ${rule.rule}`} onClick={() => action.run(() => write(rule, !isThere))}>
        {verb}
      </Button>
    );
  }

  return (
    <Section title="Approval rules" error={error ?? action.error}>
      {data && rows.size === 0 && <p className="muted">None yet. Always Allow, on a command, saves one.</p>}
      <ul>
        {[...rows].map(([key, rule]) => {
          const command = <code>{revealInvisible(rule.rule)}</code>;
          const place = rule.project === cwd ? 'this project' : rule.project;
          return (
            <Entry key={key} action={actionFor(rule, present.has(key))}>
              {present.has(key) ? command : <del>{command}</del>}
              <span className="detail">
                {present.has(key) ? effects[rule.kind] : 'Removed'}
                {place && ` · ${place}`}
                {!rule.saved && ` · from ${rule.source}`}
              </span>
            </Entry>
          );
        })}
      </ul>
    </Section>
  );
}
