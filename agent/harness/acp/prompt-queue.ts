import type { AcpSessionRecord } from './session-log-store.js';

export function hasQueuedPrompts({ prompts }: AcpSessionRecord): boolean {
  return prompts.some(({ text }) => text !== null);
}

/** All that the session has yet to hear, as one prompt. It counts as sent from here on, so that no crash has it sent twice. */
export function takeQueuedPrompts(
  record: AcpSessionRecord,
  owed: Record<AcpSessionRecord['owes'][number], string[]>,
): string {
  const { owes, prompts } = record;
  const preamble = (['instructions', 'anchors'] as const).flatMap((kind) =>
    owes.includes(kind) ? owed[kind] : [],
  );
  const text = [...preamble, ...prompts.map((prompt) => prompt.text)].filter(Boolean).join('\n\n');
  record.owes = [];
  for (const prompt of prompts) prompt.text = null;
  // An agent would take it for one of its commands, such as /clear.
  return text.trimStart().startsWith('/') ? `A message for you:\n\n${text}` : text;
}
