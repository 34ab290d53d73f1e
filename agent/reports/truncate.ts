import { stripVTControlCharacters } from 'node:util';
import type { Diff, Transcript } from '../../protocol/records/work.js';
import { shorten } from '../../protocol/text.js';
import type { TranscriptEntry } from '../../protocol/turns.js';
import { MAX_FRAME_BYTES } from '../../protocol/wire.js';
import type { Masker } from '../secrets/index.js';

/** Leaves room for the frame's envelope. */
export const MAX_PAYLOAD_BYTES = (MAX_FRAME_BYTES * 7) / 8;

/** An entry of this length fits even if JSON spends six bytes on each character. */
const ENTRY_CHARACTERS = 100_000;

// Mask before truncating: half a secret is no longer recognised.

export function truncatePatch(patch: { text: string; whole: boolean }, masker: Masker): Omit<Diff, 'size'> {
  const masked = masker.text(patch.text);
  const lines = masked.split(/(?<=\n)/);
  const kept = takeWithinLimit(lines);
  return {
    patch: kept.join(''),
    truncated: !patch.whole || kept.length < lines.length,
    masked: masked !== patch.text,
  };
}

/** Keeps the newest entries. */
export function truncateTranscript(
  all: TranscriptEntry[],
  tail: number | undefined,
  masker: Masker,
): Transcript {
  const newestFirst = all
    .toReversed()
    .slice(0, tail)
    .map((entry) => ({ ...entry, text: masker.text(stripVTControlCharacters(entry.text)) }));
  const kept = takeWithinLimit(
    newestFirst.map((entry) => ({ ...entry, text: shorten(entry.text, ENTRY_CHARACTERS) })),
  );
  return {
    entries: kept.toReversed(),
    total: all.length,
    truncated: newestFirst.some(({ text }, index) => text !== kept[index]?.text),
  };
}

function takeWithinLimit<Item>(items: Item[]): Item[] {
  let remainingBytes = MAX_PAYLOAD_BYTES;
  const firstLeftOut = items.findIndex(
    (item) => (remainingBytes -= Buffer.byteLength(JSON.stringify(item)) + 1) < 0,
  );
  return firstLeftOut === -1 ? items : items.slice(0, firstLeftOut);
}
