import type { SessionUpdate } from '@agentclientprotocol/sdk';
import type { Transcript } from '../../protocol/records/account.js';
import { oneLine } from '../../protocol/text.js';
import type { TranscriptEntry } from '../../protocol/turns.js';

const CALL_STATUSES = { running: 'in_progress', passed: 'completed', failed: 'failed' } as const;

/** Turns readings of one session's transcript into what is new in them. An entry may grow, or change, between two. */
export class Feed {
  private readonly shown = new Map<number, string>();

  constructor(private readonly sessionId: string) {}

  /** In a replay, prompts are the user's. Live, the editor has shown its own, and Hal's are only an aside. */
  news({ entries, total }: Transcript, isReplay: boolean): SessionUpdate[] {
    const first = total - entries.length;
    for (const index of this.shown.keys()) if (index < first) this.shown.delete(index);

    return entries.flatMap((entry, offset) => {
      const index = first + offset;
      const before = this.shown.get(index);
      this.shown.set(index, entry.text);
      return before === entry.text ? [] : updatesOf(entry, `${this.sessionId}/${index}`, before, isReplay);
    });
  }
}

function updatesOf(
  { role, text, status = 'passed' }: TranscriptEntry,
  id: string,
  before: string | undefined,
  isReplay: boolean,
): SessionUpdate[] {
  if (role === 'tool') {
    const [title = '', ...lines] = text.split('\n');
    const output = lines.join('\n');
    const isRunning = status === 'running';
    const call = {
      toolCallId: id,
      title: oneLine(title, 200),
      status: CALL_STATUSES[status],
      content: isRunning
        ? []
        : [{ type: 'content' as const, content: { type: 'text' as const, text: fenced(output) } }],
    } as const;
    return [
      {
        ...call,
        content: [...call.content],
        sessionUpdate: before === undefined ? 'tool_call' : 'tool_call_update',
      },
    ];
  }
  if (before !== undefined && !text.startsWith(before)) return [];

  const added = text.slice(before?.length);
  if (role === 'assistant' || isReplay)
    return [
      {
        sessionUpdate: role === 'user' ? 'user_message_chunk' : 'agent_message_chunk',
        messageId: id,
        content: { type: 'text', text: added },
      },
    ];
  return [
    {
      sessionUpdate: 'agent_thought_chunk',
      messageId: id,
      content: { type: 'text', text: `Prompted: ${oneLine(added, 300)}\n` },
    },
  ];
}

/** An editor reads content as Markdown. */
function fenced(text: string): string {
  const longest = Math.max(2, ...(text.match(/`+/g) ?? []).map(({ length }) => length));
  const fence = '`'.repeat(longest + 1);
  return `${fence}\n${text}\n${fence}`;
}
