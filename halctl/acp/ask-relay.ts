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
import type { Approval, Run } from '../../protocol/records/index.js';
import { CommandError } from '../errors.js';
import type { SessionDeps, EditorNotifier } from './editor-notifier.js';

const PERMISSION_OPTIONS: PermissionOption[] = [
  { optionId: 'once', name: 'Approve', kind: 'allow_once' },
  { optionId: 'always', name: 'Approve for the rest of this run', kind: 'allow_always' },
  { optionId: 'deny', name: 'Deny', kind: 'reject_once' },
];

const FormAnswer = z.object({
  action: z.literal('accept'),
  content: z.object({ answer: z.string().min(1) }),
});

/**
 * Relays a run's permission requests and questions to the editor, and its answers to the supervisor. Other approvals
 * are not relayed: an editor may auto-approve everything, and rejecting a review rolls the run back.
 */
export class AskRelay {
  /** A question that was shown as a plain message. The user's next prompt answers it. */
  openQuestion: Approval | undefined;

  private readonly sentRequests = new Map<string, AbortController>();
  private readonly awaitedIds = new Set<string>();
  private readonly parentIds = new Map<string, string | null>();

  constructor(
    private readonly deps: SessionDeps,
    private readonly notifier: EditorNotifier,
  ) {}

  get isWaitingForEditor(): boolean {
    return this.awaitedIds.size > 0;
  }

  async refresh(run: Run): Promise<void> {
    const { result } = await this.deps.client.call(approvalsCommand, { limit: 1000 });
    const pending: Approval[] = [];
    for (const approval of result.items) {
      const isAsk = approval.kind === 'permission' || approval.kind === 'question';
      if (isAsk && approval.project === run.project && (await this.isInRunTree(run.id, approval.runId)))
        pending.push(approval);
    }

    this.cancelRequests((id) => !pending.some((approval) => approval.id === id));
    for (const approval of pending) if (!this.sentRequests.has(approval.id)) void this.sendToEditor(approval);
  }

  /** Lets the next `refresh` send the requests that the user dismissed again. */
  forgetDismissed(): void {
    this.cancelRequests((id) => !this.awaitedIds.has(id) && id !== this.openQuestion?.id);
  }

  /** Cancels requests in the editor, such as those that were decided elsewhere. */
  cancelRequests(matches: (approvalId: string) => boolean = () => true): void {
    for (const [id, request] of this.sentRequests) {
      if (!matches(id)) continue;
      request.abort();
      this.sentRequests.delete(id);
      this.awaitedIds.delete(id);
      if (this.openQuestion?.id === id) this.openQuestion = undefined;
    }
  }

  private async isInRunTree(rootId: string, runId: string | null): Promise<boolean> {
    if (runId === null || runId === rootId) return runId !== null;
    if (!this.parentIds.has(runId))
      this.parentIds.set(runId, (await this.deps.client.call(runCommand, { id: runId })).result.parentId);
    return this.isInRunTree(rootId, this.parentIds.get(runId) ?? null);
  }

  /** A decided approval stays in `awaitedIds` until `refresh` drops it, because its run may still read `waiting`. */
  private async sendToEditor(approval: Approval): Promise<void> {
    const { id, kind } = approval;
    const request = new AbortController();
    this.sentRequests.set(id, request);
    this.awaitedIds.add(id);
    try {
      const isDecided = await (kind === 'permission'
        ? this.askPermission(approval, request.signal)
        : this.askQuestion(approval, request.signal));
      if (isDecided) return;
    } catch (error) {
      if (!request.signal.aborted)
        await this.notifier.send(
          `Approval ${id} was not decided from here: ${CommandError.from(error).message}`,
        );
    }
    this.awaitedIds.delete(id);
  }

  /** These two return whether the person has decided. */
  private async askPermission(
    { id, subject, detail }: Approval,
    cancellationSignal: AbortSignal,
  ): Promise<boolean> {
    const { client, editor, sessionId } = this.deps;
    const content = detail
      ? [{ type: 'content' as const, content: { type: 'text' as const, text: detail } }]
      : [];
    const toolCall = { toolCallId: id, title: subject, content };
    const { outcome } = await editor.request<RequestPermissionResponse, RequestPermissionRequest>(
      'session/request_permission',
      { sessionId, toolCall, options: PERMISSION_OPTIONS },
      { cancellationSignal },
    );
    const choice = PERMISSION_OPTIONS.find(
      ({ optionId }) => outcome.outcome === 'selected' && outcome.optionId === optionId,
    )?.optionId;
    if (choice === undefined) return false;

    if (choice === 'deny') await client.call(denyCommand, { id });
    else await client.call(approveCommand, { id, always: choice === 'always' });
    await this.notifier.sendUpdate({
      sessionUpdate: 'tool_call_update',
      toolCallId: id,
      status: choice === 'deny' ? 'failed' : 'completed',
    });
    return true;
  }

  private async askQuestion(approval: Approval, cancellationSignal: AbortSignal): Promise<boolean> {
    const { client, editor, sessionId, supportsForms } = this.deps;
    const message = [approval.subject, approval.detail].filter(Boolean).join('\n');
    const requestedSchema = {
      type: 'object' as const,
      properties: { answer: { type: 'string' as const, title: 'Answer' } },
      required: ['answer'],
    };
    const form =
      supportsForms &&
      (await editor.request(
        'elicitation/create',
        { sessionId, mode: 'form', message, requestedSchema },
        { cancellationSignal },
      ));

    const text = FormAnswer.safeParse(form).data?.content.answer;
    if (text !== undefined) return Boolean(await client.call(answerCommand, { id: approval.id, text }));
    await this.notifier.send(`${message}\nYour next message is the answer.`);
    this.openQuestion = approval;
    return false;
  }
}
