import type {
  PermissionOption,
  RequestPermissionRequest,
  RequestPermissionResponse,
} from '@agentclientprotocol/sdk';
import * as z from 'zod';
import {
  answerCommand,
  approvalsCommand,
  approveCommand,
  denyCommand,
  runCommand,
} from '../../protocol/commands/index.js';
import type { Approval, Run } from '../../protocol/records.js';
import { Failure } from '../failure.js';
import type { SessionPorts, Voice } from './voice.js';

const OPTIONS: PermissionOption[] = [
  { optionId: 'once', name: 'Approve', kind: 'allow_once' },
  { optionId: 'always', name: 'Approve for the rest of this run', kind: 'allow_always' },
  { optionId: 'deny', name: 'Deny', kind: 'reject_once' },
];

const FormAnswer = z.object({
  action: z.literal('accept'),
  content: z.object({ answer: z.string().min(1) }),
});

/**
 * Puts a run's permissions and questions to the editor. Budgets, installs, reviews and results stay away from it:
 * an editor may be set to allow every request, and to reject a review would roll the run back.
 */
export class Asks {
  /** A question that the next prompt is to answer. */
  spoken: Approval | undefined;

  private readonly seen = new Map<string, AbortController>();
  private readonly awaited = new Set<string>();
  private readonly parents = new Map<string, string | null>();

  constructor(
    private readonly ports: SessionPorts,
    private readonly voice: Voice,
  ) {}

  get awaitsEditor(): boolean {
    return this.awaited.size > 0;
  }

  async refresh(run: Run): Promise<void> {
    const { result } = await this.ports.client.call(approvalsCommand, { limit: 1000 });
    const pending: Approval[] = [];
    for (const approval of result.items) {
      const isAsk = approval.kind === 'permission' || approval.kind === 'question';
      if (isAsk && approval.project === run.project && (await this.isWithin(run.id, approval.runId)))
        pending.push(approval);
    }

    this.withdraw((id) => !pending.some((approval) => approval.id === id));
    for (const approval of pending) if (!this.seen.has(approval.id)) void this.put(approval);
  }

  /** What was dismissed is asked again at the next reading. */
  reopen(): void {
    this.withdraw((id) => !this.awaited.has(id) && id !== this.spoken?.id);
  }

  /** Takes back what was decided elsewhere. */
  withdraw(matches: (approvalId: string) => boolean = () => true): void {
    for (const [id, request] of this.seen) {
      if (!matches(id)) continue;
      request.abort();
      this.seen.delete(id);
      this.awaited.delete(id);
      if (this.spoken?.id === id) this.spoken = undefined;
    }
  }

  private async isWithin(topId: string, runId: string | null): Promise<boolean> {
    if (runId === null || runId === topId) return runId !== null;
    if (!this.parents.has(runId))
      this.parents.set(runId, (await this.ports.client.call(runCommand, { id: runId })).result.parentId);
    return this.isWithin(topId, this.parents.get(runId) ?? null);
  }

  /** One that is decided stays `awaited` until it is no longer pending, as its run may still show that it waits. */
  private async put(approval: Approval): Promise<void> {
    const { id, kind } = approval;
    const request = new AbortController();
    this.seen.set(id, request);
    this.awaited.add(id);
    try {
      const isDecided = await (kind === 'permission'
        ? this.permit(approval, request.signal)
        : this.ask(approval, request.signal));
      if (isDecided) return;
    } catch (error) {
      if (!request.signal.aborted)
        await this.voice.say(`Approval ${id} was not decided from here: ${Failure.from(error).message}`);
    }
    this.awaited.delete(id);
  }

  private async permit({ id, subject, detail }: Approval, cancellationSignal: AbortSignal): Promise<boolean> {
    const { client, editor, sessionId } = this.ports;
    const content = detail
      ? [{ type: 'content' as const, content: { type: 'text' as const, text: detail } }]
      : [];
    const toolCall = { toolCallId: id, title: subject, content };
    const { outcome } = await editor.request<RequestPermissionResponse, RequestPermissionRequest>(
      'session/request_permission',
      { sessionId, toolCall, options: OPTIONS },
      { cancellationSignal },
    );
    const choice = OPTIONS.find(
      ({ optionId }) => outcome.outcome === 'selected' && outcome.optionId === optionId,
    )?.optionId;
    if (choice === undefined) return false;

    if (choice === 'deny') await client.call(denyCommand, { id });
    else await client.call(approveCommand, { id, always: choice === 'always' });
    await this.voice.update({
      sessionUpdate: 'tool_call_update',
      toolCallId: id,
      status: choice === 'deny' ? 'failed' : 'completed',
    });
    return true;
  }

  private async ask(approval: Approval, cancellationSignal: AbortSignal): Promise<boolean> {
    const { client, editor, sessionId, takesForms } = this.ports;
    const message = [approval.subject, approval.detail].filter(Boolean).join('\n');
    const requestedSchema = {
      type: 'object' as const,
      properties: { answer: { type: 'string' as const, title: 'Answer' } },
      required: ['answer'],
    };
    const form =
      takesForms &&
      (await editor.request(
        'elicitation/create',
        { sessionId, mode: 'form', message, requestedSchema },
        { cancellationSignal },
      ));

    const text = FormAnswer.safeParse(form).data?.content.answer;
    if (text !== undefined) return Boolean(await client.call(answerCommand, { id: approval.id, text }));
    await this.voice.say(`${message}\nYour next message is the answer.`);
    this.spoken = approval;
    return false;
  }
}
