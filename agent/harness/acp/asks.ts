import { randomUUID } from 'node:crypto';
import type * as acp from '@agentclientprotocol/sdk/unstable';
import * as z from 'zod';
import type { Decision } from '../../../protocol/requests/index.js';
import type { HarnessAsk, SessionAddress } from '../port.js';
import { answersTo, questionAsk, typedAnswer } from '../questions.js';
import { acpToolUse, outputOf } from './tool-calls.js';

const Options = z.array(z.object({ const: z.string(), title: z.string() })).optional();
const Field = z.object({
  type: z.string(),
  title: z.string().nullish(),
  description: z.string().nullish(),
  enum: z.array(z.string()).nullish(),
  oneOf: Options.nullable(),
  items: z.object({ enum: z.array(z.string()).optional(), anyOf: Options }).optional(),
});
const Form = z.object({ requestedSchema: z.object({ properties: z.record(z.string(), Field) }) });

/** Claude pairs each choice field with a free-text field that has this suffix. */
const FREE_TEXT_SUFFIX = '_custom';

function optionsOf({
  oneOf,
  enum: values,
  items,
}: z.infer<typeof Field>): { const: string; title: string }[] {
  return (
    oneOf ?? items?.anyOf ?? (values ?? items?.enum ?? []).map((value) => ({ const: value, title: value }))
  );
}

/** A session's permission requests and questions that the ACP agent is waiting on. */
export class OpenAsks {
  private readonly open = new Map<string, { ask: HarnessAsk; settle(decision: Decision | null): void }>();

  constructor(
    private readonly session: SessionAddress,
    private readonly onChange: () => void,
  ) {}

  get list(): HarnessAsk[] {
    return [...this.open.values()].map(({ ask }) => ask);
  }

  answer(askId: string, decision: Decision): void {
    this.open.get(askId)?.settle(decision);
  }

  withdrawAll(): void {
    for (const entry of this.open.values()) entry.settle(null);
  }

  /** Null if the ask is withdrawn. */
  async askPermission(call: acp.ToolCallUpdate, signal: AbortSignal): Promise<Decision | null> {
    const { id: sessionId, directory } = this.session;
    const detail = call.content?.some(({ type }) => type === 'diff') ? outputOf(call) : '';
    return this.wait(
      {
        kind: 'permission',
        id: randomUUID(),
        sessionId,
        callId: call.toolCallId,
        use: acpToolUse(call, directory),
        detail,
      },
      signal,
    );
  }

  async askForm(
    request: acp.CreateElicitationRequest,
    signal: AbortSignal,
  ): Promise<acp.CreateElicitationResponse> {
    const properties = Form.safeParse(request).data?.requestedSchema.properties;
    if (!properties) return { action: 'decline' };

    const fields = Object.entries(properties).filter(
      ([key]) => !(key.endsWith(FREE_TEXT_SUFFIX) && key.slice(0, -FREE_TEXT_SUFFIX.length) in properties),
    );
    const questions = fields.map(([key, field]) => ({
      text: fields.length === 1 ? request.message : (field.description ?? field.title ?? key),
      options: optionsOf(field).map(({ title }) => title),
    }));
    const asked = questions.length > 0 ? questions : [{ text: request.message, options: [] }];
    const decision = await this.wait(questionAsk(randomUUID(), this.session.id, asked), signal);
    if (!decision?.granted) return { action: decision ? 'decline' : 'cancel' };

    const texts = answersTo(fields.length, decision);
    const entries = fields.flatMap(([key, field], index) => {
      const text = texts[index] ?? '';
      const chosen = optionsOf(field).find(({ title }) => title === text)?.const;
      if (chosen === undefined && key + FREE_TEXT_SUFFIX in properties)
        return [[key + FREE_TEXT_SUFFIX, text] as const];
      const value = typedAnswer(field.type, chosen ?? text);
      return value === undefined ? [] : [[key, value] as const];
    });
    return { action: 'accept', content: Object.fromEntries<acp.ElicitationContentValue>(entries) };
  }

  private wait(ask: HarnessAsk, signal: AbortSignal): Promise<Decision | null> {
    return new Promise((resolve) => {
      const settle = (decision: Decision | null): void => {
        if (this.open.delete(ask.id)) this.onChange();
        resolve(decision);
      };
      this.open.set(ask.id, { ask, settle });
      signal.addEventListener('abort', () => settle(null));
      this.onChange();
    });
  }
}

/** Never picks an `always` option, which would outlive the run. */
export function permissionResponse(
  { options }: acp.RequestPermissionRequest,
  granted: boolean | undefined,
): acp.RequestPermissionResponse {
  const option =
    granted === undefined
      ? undefined
      : options.find(({ kind }) => kind === (granted ? 'allow_once' : 'reject_once'));
  return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
}
