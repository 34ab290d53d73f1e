import type { ReactNode } from 'react';
import { checksCommand, diffCommand } from '../../../protocol/commands/index.js';
import { shortCommit } from '../../../protocol/format.js';
import { describeDiffSize } from '../../../protocol/records/work.js';
import type { Run } from '../../../protocol/records/index.js';
import { useAnswer } from '../../api/queries.js';
import { Answer, Empty } from '../../parts/layout.js';
import { Badge } from '../../parts/marks.js';
import { Patch } from '../../parts/patch.js';
import { markOf } from '../../parts/states.js';
import { plainOutput, Verbatim } from '../../parts/text.js';
import { askingNode } from './freshness.js';

export function Changes({ run }: { run: Run }): ReactNode {
  const hasBegun = run.sessionIds.length > 0;
  const answer = useAnswer(
    diffCommand,
    { target: run.id },
    { ...askingNode(run, 15_000), enabled: hasBegun },
  );
  if (!hasBegun) return <Empty>This run has had no session, so it has changed nothing.</Empty>;

  return (
    <Answer of={answer}>
      {({ size, patch, truncated, masked }) => (
        <>
          <p className="item">Since the run began: {describeDiffSize(size)}.</p>
          {truncated && <p className="note attention">The patch is too long to send whole, and was cut.</p>}
          {masked && <p className="note attention">Secrets in the patch are masked.</p>}
          <Patch text={patch} />
        </>
      )}
    </Answer>
  );
}

export function Checks({ run: { id, verify } }: { run: Run }): ReactNode {
  const answer = useAnswer(
    checksCommand,
    { target: id },
    { concerns: ({ runId }) => runId === id, pollMs: false },
  );
  return (
    <Answer of={answer}>
      {({ checks }) => (
        <>
          {checks.length === 0 && (
            <Empty>
              {verify === null
                ? 'This run has no verify command. Give the next one a command, and Hal checks its claim to be done.'
                : 'No check has ended. They begin when the session reports that it is done.'}
            </Empty>
          )}
          {checks.map(({ check, passed, summary, feedback, commit }, index) => (
            <article
              key={checks.length - index}
              className="item"
              aria-label={`Check ${checks.length - index}`}
            >
              <p className="line">
                <Badge cell={markOf(passed ? 'passed' : 'failed')} />
                <strong>{check}</strong>
                <span>{summary}</span>
                <span className="id">at {shortCommit(commit)}</span>
              </p>
              {feedback !== null && <Verbatim text={plainOutput(feedback)} />}
            </article>
          ))}
        </>
      )}
    </Answer>
  );
}
