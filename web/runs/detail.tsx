import type { ReactNode } from 'react';
import type { Run } from '../../protocol/records/index.js';
import { replaceControlCharacters } from '../../protocol/text.js';
import { Sentence } from '../parts/text.js';

/** A blocked run's detail holds the model's own words, which must not look like a command that Hal suggests. */
export function RunDetail({ run: { reason, detail } }: { run: Run }): ReactNode {
  return reason === 'blocked' ? replaceControlCharacters(detail ?? '') : <Sentence text={detail ?? ''} />;
}
