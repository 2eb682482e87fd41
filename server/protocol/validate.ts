import * as z from 'zod/mini';

type Issue = z.core.$ZodIssue;

function describe(issue: Issue): string {
  if (issue.code === 'invalid_type') return `expected ${issue.expected}`;
  if (issue.code === 'invalid_value')
    return `expected ${issue.values.map((value) => JSON.stringify(value)).join(' or ')}`;
  if (issue.code === 'too_small')
    return issue.origin === 'number' ? `must be at least ${issue.minimum}` : 'must not be empty';
  if (issue.code === 'too_big')
    return issue.origin === 'string'
      ? `is over the limit of ${issue.maximum} characters`
      : `must be at most ${issue.maximum}`;
  if (issue.code === 'invalid_union')
    return issue.errors[0]?.[0] ? describeIssue(issue.errors[0][0]) : 'not one of the known types';
  return issue.message;
}

export const describeIssue = (issue: Issue) =>
  issue.path.length > 0 ? `${issue.path.join('.')}: ${describe(issue)}` : describe(issue);

/** Parses `value`, or throws the error that `reject` makes of a one-line account of the first problem. */
export function validate<Schema extends z.ZodMiniType>(
  schema: Schema,
  value: unknown,
  reject: (problem: string, path: string[]) => Error,
): z.output<Schema> {
  const result = z.safeParse(schema, value);
  if (result.success) return result.data;
  const issue = result.error.issues[0] as Issue;
  throw reject(describeIssue(issue), issue.path.map(String));
}
