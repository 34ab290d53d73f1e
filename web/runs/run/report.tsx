import { type ReactNode, useRef } from 'react';
import { reportCommand } from '../../../protocol/commands/index.js';
import type { Run } from '../../../protocol/records/index.js';
import { useAnswer } from '../../api/queries.js';
import { Answer } from '../../parts/layout.js';
import { Verbatim } from '../../parts/text.js';
import { tell } from '../../parts/toasts.js';
import { askingNode } from './freshness.js';

export function Report({ run }: { run: Run }): ReactNode {
  const answer = useAnswer(reportCommand, { target: run.id }, askingNode(run, 15_000));
  const shown = useRef<HTMLDivElement>(null);

  async function copy(markdown: string): Promise<void> {
    try {
      await navigator.clipboard.writeText(markdown);
      tell('The report is copied.');
    } catch {
      // A page has no clipboard over plain HTTP, unless it is on loopback.
      if (shown.current) getSelection()?.selectAllChildren(shown.current);
      tell('The report is selected, for you to copy.');
    }
  }

  return (
    <Answer of={answer}>
      {({ markdown }) => (
        <div className="item">
          <p className="line">
            <button onClick={() => void copy(markdown)}>Copy</button>
            <span className="muted">Markdown, for a pull request.</span>
          </p>
          <div ref={shown}>
            <Verbatim text={markdown} />
          </div>
        </div>
      )}
    </Answer>
  );
}
