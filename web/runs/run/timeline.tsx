import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { logsCommand, transcriptCommand } from '../../../protocol/commands/index.js';
import { PAGES, withQuery } from '../../../protocol/http/dashboard.js';
import type { Run } from '../../../protocol/records/index.js';
import { replaceControlCharacters } from '../../../protocol/text.js';
import { useMay } from '../../api/actor.js';
import { useAnswer } from '../../api/queries.js';
import { ACTIVITY } from '../../api/stream.js';
import { Answer, Empty, Panel } from '../../parts/layout.js';
import { Tail } from '../../parts/tail.js';
import { Clock } from '../../parts/text.js';
import { momentsOf, UNTOLD } from './moments.js';

const MOST_EVENTS = 1000;

export function Timeline({ run: { id, sessionIds } }: { run: Run }): ReactNode {
  const mayRead = useMay(transcriptCommand);
  const events = useAnswer(
    logsCommand,
    { run: id, except: [ACTIVITY, ...UNTOLD].join(','), tail: MOST_EVENTS },
    { concerns: ({ runId }) => runId === id, pollMs: false },
  );

  return (
    <Panel title="Timeline">
      <Answer of={events}>
        {({ items }) => (
          <Tail label="Events of the run">
            {items.length === MOST_EVENTS && (
              <Empty>
                Earlier events are left out. <code>halctl logs --run {id} --after 0</code> has them.
              </Empty>
            )}
            <ol className="timeline">
              {momentsOf(items, sessionIds).map(({ id: key, at, title, detail, tone, opens }) => (
                <li key={key} className={`${tone} ${opens ? 'opens' : ''}`}>
                  <Clock of={at} />
                  <p>
                    <strong>
                      {opens && mayRead ? (
                        <Link href={withQuery(PAGES.run(id), { session: opens })}>{title}</Link>
                      ) : (
                        title
                      )}
                    </strong>{' '}
                    {replaceControlCharacters(detail)}
                  </p>
                </li>
              ))}
            </ol>
          </Tail>
        )}
      </Answer>
    </Panel>
  );
}
