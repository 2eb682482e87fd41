import { type SyntheticEvent, useId } from 'react';
import type { Question } from '../../server/client/client';
import { revealInvisible } from '../../server/client/display';
import { type Asked, choicesOf, type Elicitation, type Field, formOf } from '../../server/client/forms';
import { useChat } from '../context';
import { Button } from '../controls';

const dataOf = (event: SyntheticEvent) => {
  event.preventDefault();
  return new FormData(event.currentTarget as HTMLFormElement);
};

/** A question of the model's, or an MCP server's form. Nothing in it takes the focus by itself. */
export function QuestionCard({ question: { key, request } }: { question: Question }) {
  const { host } = useChat();
  const answer = (value: unknown) => host.act({ type: 'answer', key, answer: value });
  return request.method === 'item/tool/requestUserInput' ? (
    <ModelQuestions params={request.params} answer={answer} />
  ) : (
    <McpForm params={request.params} answer={answer} />
  );
}

function ModelQuestions({ params: { questions }, answer }: { params: Asked; answer(value: unknown): void }) {
  function submit(event: SyntheticEvent) {
    const data = dataOf(event);
    answer({
      answers: Object.fromEntries(
        questions.map(({ id }, index) => [id, { answers: data.getAll(`${index}`).filter(Boolean) }]),
      ),
    });
  }
  return (
    <form className="card waiting question" aria-label="Question" onSubmit={submit}>
      <div className="approval">
        {questions.map(({ question, options, isSecret }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: the model's ids may repeat
          <fieldset key={index}>
            <legend>{question}</legend>
            {options?.map(({ label, description }) => (
              <label key={label} className="choice">
                <input type="radio" name={`${index}`} value={label} />
                <span>
                  {label} <span className="muted">{description}</span>
                </span>
              </label>
            ))}
            <input
              type={isSecret ? 'password' : 'text'}
              name={`${index}`}
              aria-label="Your own answer"
              placeholder={options ? 'Or in your own words' : 'Your answer'}
              autoComplete="off"
            />
          </fieldset>
        ))}
        <div className="actions">
          <Button primary type="submit">
            Answer
          </Button>
          <Button onClick={() => answer({ answers: {} })}>Skip</Button>
        </div>
      </div>
    </form>
  );
}

function typedValue({ type }: Field, given: FormDataEntryValue[]): unknown {
  if (type === 'boolean') return given.length > 0;
  if (type === 'array') return given;
  return given[0] ? (type === 'number' || type === 'integer' ? Number(given[0]) : given[0]) : undefined;
}

function McpForm({ params, answer }: { params: Elicitation; answer(value: unknown): void }) {
  const chat = useChat();
  const { properties, required, url } = formOf(params);
  function submit(event: SyntheticEvent) {
    const data = dataOf(event);
    if (url) chat.openLink(url);
    const content = Object.fromEntries(
      Object.entries(properties).map(([name, field]) => [name, typedValue(field, data.getAll(name))]),
    );
    answer({ action: 'accept', content: url ? null : content });
  }
  return (
    <form className="card waiting question" aria-label={`Form from ${params.serverName}`} onSubmit={submit}>
      <div className="approval">
        <strong>{params.serverName} asks</strong>
        <p>{params.message}</p>
        {params.url && <code>{revealInvisible(params.url)}</code>}
        {Object.entries(properties).map(([name, field]) => (
          <FormField key={name} name={name} field={field} isRequired={required.includes(name)} />
        ))}
        <div className="actions">
          <Button primary type="submit" disabled={params.mode === 'url' && !url}>
            {params.mode === 'url' ? 'Open in the Browser' : 'Submit'}
          </Button>
          <Button onClick={() => answer({ action: 'decline' })}>Decline</Button>
        </div>
      </div>
    </form>
  );
}

const inputTypes: Record<string, string> = { email: 'email', uri: 'url', date: 'date' };

function FormField({ name, field, isRequired }: { name: string; field: Field; isRequired: boolean }) {
  const id = useId();
  const title = `${field.title ?? name}${isRequired ? ' *' : ''}`;
  const hint = field.description ? <span className="muted">{String(field.description)}</span> : null;
  const choices = choicesOf(field.items ?? field);
  if (field.type === 'boolean')
    return (
      <label className="choice field">
        <input type="checkbox" name={name} defaultChecked={field.default === true} />
        <span>
          {title} {hint}
        </span>
      </label>
    );
  if (choices)
    return (
      <fieldset>
        <legend>
          {title} {hint}
        </legend>
        {choices.map(({ value, label }) => (
          <label key={value} className="choice">
            <input
              type={field.items ? 'checkbox' : 'radio'}
              name={name}
              value={value}
              required={isRequired && !field.items}
              defaultChecked={[field.default].flat().includes(value)}
            />
            {label}
          </label>
        ))}
      </fieldset>
    );
  const isNumber = field.type === 'number' || field.type === 'integer';
  const bounds = { min: field.minimum, max: field.maximum, minLength: field.minLength, maxLength: field.maxLength };
  return (
    <div className="field">
      <label htmlFor={id}>
        {title} {hint}
      </label>
      <input
        id={id}
        name={name}
        type={isNumber ? 'number' : (inputTypes[field.format ?? ''] ?? 'text')}
        step={field.type === 'number' ? 'any' : undefined}
        required={isRequired}
        defaultValue={String(field.default ?? '')}
        autoComplete="off"
        {...bounds}
      />
    </div>
  );
}
