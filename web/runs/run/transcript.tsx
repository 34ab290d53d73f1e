import { memo, type ReactNode } from 'react';
import { Link } from 'wouter';
import { transcriptCommand } from '../../../protocol/commands/index.js';
import type { Run } from '../../../protocol/records/index.js';
import { oneLine } from '../../../protocol/text.js';
import type { TranscriptEntry } from '../../../protocol/turns.js';
import { useAnswer } from '../../api/queries.js';
import { Choices, useAddress } from '../../parts/address.js';
import { Answer, Empty } from '../../parts/layout.js';
import { Tail } from '../../parts/tail.js';
import { Clock, plainOutput } from '../../parts/text.js';
import { askingNode } from './freshness.js';

const NEWEST = 200;
const ROLES = { user: 'Prompt', assistant: 'Model', tool: 'Tool' };

export function Transcript({ run }: { run: Run }): ReactNode {
  const { query, linkTo } = useAddress();
  const { sessionId, sessionIds } = run;
  const chosen = sessionIds.find((id) => id === query.session) ?? sessionId ?? sessionIds.at(-1);
  if (chosen === undefined)
    return <Empty>This run has had no session. Its transcript begins with the first.</Empty>;

  const options = sessionIds.map((id, index) => ({
    label: `Session ${index + 1}`,
    // With no session in the address, the page follows a handover.
    href: linkTo({ session: id === sessionId ? undefined : id }),
    isChosen: id === chosen,
  }));
  return (
    <>
      {options.length > 1 && (
        <div className="item">
          <Choices label="Sessions" options={options} />
        </div>
      )}
      <Entries key={chosen} run={run} sessionId={chosen} />
    </>
  );
}

function Entries({ run, sessionId }: { run: Run; sessionId: string }): ReactNode {
  const { query, linkTo } = useAddress();
  const input = { target: sessionId, tail: query.entries === 'all' ? undefined : NEWEST };
  const answer = useAnswer(transcriptCommand, input, { ...askingNode(run, 2000), keepLast: true });

  return (
    <Answer of={answer}>
      {({ entries, total, truncated }) => (
        <Tail label="Transcript">
          {total === 0 && <Empty>Nothing has been said yet.</Empty>}
          {(entries.length < total || truncated) && (
            <Empty>
              The newest {entries.length} of {total} entries.{' '}
              {truncated ? (
                'It is too long to send whole, and was cut.'
              ) : (
                <Link href={linkTo({ entries: 'all' })}>Show all</Link>
              )}
            </Empty>
          )}
          {entries.map((entry, index) => (
            <Entry key={total - entries.length + index} {...entry} />
          ))}
        </Tail>
      )}
    </Answer>
  );
}

const Entry = memo(function Entry({ at, role, text }: TranscriptEntry): ReactNode {
  const shown = plainOutput(text);
  const lines = shown.split('\n');
  // The model's own words are what a person comes for. A long prompt or a tool's output would bury them.
  const isFolded =
    role === 'tool' ? lines.length > 1 : role === 'user' && (lines.length > 8 || shown.length > 800);
  return (
    <div className={`entry ${role}`}>
      <p className="small muted">
        <strong>{ROLES[role]}</strong> <Clock of={at} />
      </p>
      {isFolded ? (
        <details>
          <summary>{oneLine(lines[0] ?? '', 160)}</summary>
          <p className="prose">{shown}</p>
        </details>
      ) : (
        <p className="prose">{shown}</p>
      )}
    </div>
  );
});
