import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020';
import { UsageError } from '../../command-line';
import { messageOf } from '../../protocol/errors';
import { decodeText } from '../cli/stdin';

export interface AnswerSchema {
  json: Record<string, unknown>;
  unfenced(answer: string): string;
  /** Why an answer does not fit, if it does not. Not every provider enforces a schema. */
  problemOf(answer: string): string | undefined;
}

/** Models that are not held to a format put their JSON in a code block. */
const unfenced = (answer: string) => /^```(?:json)?\r?\n(.*)\n```$/is.exec(answer.trim())?.[1] ?? answer;

export function readAnswerSchema(path: string): AnswerSchema {
  try {
    const json = JSON.parse(decodeText(readFileSync(path)).text);
    if (typeof json !== 'object' || !json || Array.isArray(json)) throw new Error('It is not a JSON object.');
    const { $schema, ...schema } = json;
    const Validator = /draft-0/.test($schema) ? Ajv : Ajv2020;
    const validator = new Validator({ strict: false, validateFormats: false, validateSchema: false, meta: false });
    const fits = validator.compile(schema);
    return {
      json,
      unfenced,
      problemOf(answer) {
        try {
          return fits(JSON.parse(answer)) ? undefined : validator.errorsText(fits.errors, { dataVar: 'answer' });
        } catch {
          return 'it is not JSON';
        }
      },
    };
  } catch (error) {
    throw new UsageError(`Cannot use the schema ${path}: ${messageOf(error)}`);
  }
}
