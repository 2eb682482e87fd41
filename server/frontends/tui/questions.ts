// The model's questions, and MCP servers' forms. Each starts as a request, and opens dialogs only once the user takes it up.
import type { Question } from '../../client/client';
import { type Asked, choicesOf, type Elicitation, type Field, formOf } from '../../client/forms';
import type { Answer } from '../../protocol/methods';
import { Cancelled, type Dialogs } from './controls/dialogs';
import { paragraph, safeText, verbatim } from './terminal/text';
import type { Ui } from './ui';

type Controls = Pick<Ui, 'requests' | 'dialogs' | 'converse'>;

/** Leaving a dialog goes back to the request. */
export async function answerQuestion({ method, params }: Question['request'], controls: Controls, signal: AbortSignal) {
  const converse = <T>(work: () => Promise<T>) => {
    const close = () => controls.dialogs.cancel();
    signal.addEventListener('abort', close);
    return controls.converse(work).finally(() => signal.removeEventListener('abort', close));
  };
  const own = { requests: controls.requests, dialogs: controls.dialogs, converse };
  for (;;) {
    try {
      return await (method === 'item/tool/requestUserInput'
        ? askAll(params, own, signal)
        : fillIn(params, own, signal));
    } catch (error) {
      if (!(error instanceof Cancelled)) throw error;
    }
  }
}

async function askAll({ questions }: Asked, { requests, dialogs, converse }: Controls, signal: AbortSignal) {
  const answers: Answer<'item/tool/requestUserInput'>['answers'] = {};
  for (const [index, { id, question, options }] of questions.entries()) {
    const chosen = await requests.offer<string[] | 'own'>(
      {
        title: questions.length > 1 ? `Question ${index + 1} of ${questions.length}` : 'Reins asks',
        body: (width) => paragraph('  ', safeText(question), width),
        choices: [
          ...(options ?? []).map((option) => ({ ...option, value: [option.label] })),
          { label: 'Answer in your own words…', value: 'own' },
          { label: 'Skip', value: [] },
        ],
      },
      signal,
    );
    answers[id] = {
      answers: chosen === 'own' ? [await converse(() => dialogs.ask(question))].filter(Boolean) : chosen,
    };
  }
  return { answers };
}

async function fillIn(params: Elicitation, { requests, dialogs, converse }: Controls, signal: AbortSignal) {
  const { properties, required, url } = formOf(params);
  const fields = Object.entries(properties);
  const accept = params.mode === 'url' ? url && 'I have opened it' : fields.length > 0 ? 'Fill in the form…' : 'Accept';
  const accepts = await requests.offer(
    {
      title: `${params.serverName} asks`,
      body: (width) => [
        ...paragraph('  ', safeText(params.message), width),
        ...(params.url ? verbatim('  ', params.url, width) : []),
      ],
      choices: [...(accept ? [{ label: accept, value: true }] : []), { label: 'Decline', value: false }],
    },
    signal,
  );
  if (!accepts) return { action: 'decline' as const };
  if (params.mode === 'url') return { action: 'accept' as const };
  const content = await converse(async () => {
    const values: [string, unknown][] = [];
    for (const [index, [name, field]] of fields.entries()) {
      const isRequired = required.includes(name);
      const heading = `${field.title ?? name}${isRequired ? '' : ', optional'} (${index + 1} of ${fields.length})`;
      const title = [heading, field.description].filter(Boolean).join('\n');
      values.push([name, await askField(dialogs, title, field, isRequired)]);
    }
    return Object.fromEntries(values);
  });
  return { action: 'accept' as const, content };
}

async function askField(dialogs: Dialogs, title: string, field: Field, isRequired: boolean): Promise<unknown> {
  const yesOrNo = [
    { label: 'Yes', value: true },
    { label: 'No', value: false },
  ];
  if (field.type === 'boolean') return dialogs.pick(title, yesOrNo, field.default === true);
  const choices = choicesOf(field.items ?? field);
  if (choices && field.items) return askSeveral(dialogs, title, choices, [field.default ?? []].flat());
  const none = isRequired ? [] : [{ label: 'None', value: undefined }];
  if (choices) return dialogs.pick<unknown>(title, [...choices, ...none], field.default);
  const text = await dialogs.ask(title, String(field.default ?? ''), (given) => objection(given, field, isRequired));
  return text === '' ? undefined : isNumeric(field) ? Number(text) : text;
}

async function askSeveral(
  dialogs: Dialogs,
  title: string,
  choices: { label: string; value: string }[],
  given: unknown[],
) {
  const ticked = new Set(given);
  for (let last: string | undefined; ; ) {
    const boxes = choices.map(({ label, value }) => ({ label: `[${ticked.has(value) ? 'x' : ' '}] ${label}`, value }));
    last = await dialogs.pick(title, [{ label: 'Done', value: undefined }, ...boxes], last);
    if (last === undefined) return [...ticked];
    if (!ticked.delete(last)) ticked.add(last);
  }
}

const isNumeric = ({ type }: Field) => type === 'number' || type === 'integer';

function objection(text: string, field: Field, isRequired: boolean): string | undefined {
  if (text === '') return isRequired ? 'This needs an answer.' : undefined;
  const [size, least, most, unit] = isNumeric(field)
    ? [text.trim() ? Number(text) : Number.NaN, field.minimum, field.maximum, '']
    : [text.length, field.minLength, field.maxLength, ' characters'];
  if (!Number.isFinite(size)) return 'This needs a number.';
  if (field.type === 'integer' && !Number.isInteger(size)) return 'This needs a whole number.';
  if (least !== undefined && size < least) return `At least ${least}${unit}.`;
  return most !== undefined && size > most ? `At most ${most}${unit}.` : undefined;
}
