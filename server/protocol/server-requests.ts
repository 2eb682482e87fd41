import * as z from 'zod/mini';
import { inItem, inTurn, json, jsonObject, request, text, textOrNull } from './define';
import { editorModelRequests } from './editor-models';
import { CommandAction, ToolContent } from './items';
import { Decision } from './permissions';
import { diagnosticServerRequests } from './requests/diagnostics';
import { relayServerRequests } from './requests/relay';

const approval = () => ({ ...inItem, startedAtMs: z.number(), reason: textOrNull });

/** What the server asks of a client. The turn waits. An error or a malformed answer counts as a refusal. */
export const serverRequests = {
  'item/commandExecution/requestApproval': request(
    'Asks whether to run a command, type into a running one, or call an MCP tool.',
    () => ({
      ...approval(),
      command: text,
      cwd: text,
      commandActions: z.array(CommandAction),
      proposedExecpolicyAmendment: z.nullable(z.array(text)),
    }),
    () => ({ decision: Decision }),
  ),
  'item/fileChange/requestApproval': request(
    'Asks whether to apply the changes of a `fileChange` item. `reins/rejected` leaves parts out: "2" is its third change, and "2.0" the first hunk of that.',
    approval,
    () => ({ decision: Decision, 'reins/rejected': z.nullish(z.array(text)) }),
  ),
  'item/tool/requestUserInput': request(
    "Asks the user the model's questions.",
    () => {
      const options = z.nullable(z.array(z.object({ label: text, description: text })));
      const question = z.object({
        id: text,
        header: text,
        question: text,
        isOther: z.boolean(),
        isSecret: z.boolean(),
        options,
      });
      return { ...inItem, questions: z.array(question), isBlocking: z.boolean() };
    },
    () => ({ answers: z.record(text, z.object({ answers: z.array(text) })) }),
  ),
  'item/tool/call': request(
    'Calls one of the `dynamicTools` that the client gave the thread.',
    () => ({ ...inTurn, callId: text, namespace: textOrNull, tool: text, arguments: json }),
    () => ({ contentItems: z.array(ToolContent), success: z.boolean() }),
  ),
  'mcpServer/elicitation/request': request(
    "Passes on an MCP server's form to fill in, or address to open.",
    () => ({
      ...inTurn,
      serverName: text,
      mode: z.enum(['form', 'url']),
      message: text,
      requestedSchema: z.optional(json),
      url: z.optional(text),
      elicitationId: z.optional(text),
    }),
    () => ({ action: z.enum(['accept', 'decline', 'cancel']), content: z.nullish(jsonObject) }),
  ),
  'reins/buffer/read': request(
    'Asks for the unsaved text of a file. `diskHash` is the SHA-256 of the last version on the disk whose changes that text has.',
    () => ({ path: text }),
    () => ({ buffer: z.nullable(z.object({ text, version: z.number(), diskHash: textOrNull })) }),
  ),
  'reins/buffer/edit': request(
    'Asks to replace lines, counted from 0, in that text if it is still at `version`. The file on the disk has just got the same change.',
    () => ({
      path: text,
      version: z.number(),
      edits: z.array(z.object({ startLine: z.number(), endLine: z.number(), text })),
      oldDiskHash: text,
      diskHash: text,
    }),
    () => ({ applied: z.boolean() }),
  ),
  ...editorModelRequests,
  ...diagnosticServerRequests,
  ...relayServerRequests,
};
