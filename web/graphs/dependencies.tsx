import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { type Dependency, depsCommand, publishCommand, startCommand } from '../../protocol/commands/index.js';
import { shortCommit } from '../../protocol/format.js';
import { PAGES, withQuery } from '../../protocol/http/dashboard.js';
import type { Run } from '../../protocol/records/index.js';
import { useMay } from '../api/actor.js';
import { useAnswer } from '../api/queries.js';
import { useOverview } from '../overview/use-attention.js';
import { useAddress } from '../parts/address.js';
import { CommandButton } from '../parts/command-button.js';
import { Answer, Empty, Facts, Panel } from '../parts/layout.js';
import { Badge } from '../parts/marks.js';
import { type Mark, markOf, runMark } from '../parts/states.js';
import { Age, Paragraph } from '../parts/text.js';
import { tell } from '../parts/toasts.js';
import { StartForm } from '../runs/start-form.js';
import { Graph } from './graph.js';

/** Amber is for what needs a person. A project that is `waiting` needs only its parents. */
function markOfProject({ state, runId }: Dependency, needingPerson: Run[]): Mark {
  const run = needingPerson.find(({ id }) => id === runId);
  if (run) return runMark(run);
  if (state === 'waiting') return { text: 'waits for parents', tone: 'muted' };
  return state === 'ready' ? { text: state, tone: 'active' } : markOf(state);
}

export function Dependencies(): ReactNode {
  const { query, linkTo } = useAddress();
  const answer = useAnswer(depsCommand, {}, { concerns: ({ type }) => /^(run|project|node)\./.test(type) });
  const needingPerson = useOverview().data?.needingPerson ?? [];
  const chosen = answer.data?.items.find(({ project }) => project === query.project);

  return (
    <div className={chosen && 'split'}>
      <Panel
        title="Projects"
        beside={
          answer.data?.items[0] && <span className="muted">Choose one to see more, or to start it.</span>
        }
      >
        <Answer of={answer}>
          {({ items }) =>
            items.length === 0 ? (
              <Empty>
                No project that you may see depends on another. Say which do under <code>dependencies</code>{' '}
                in the supervisor's config.
              </Empty>
            ) : (
              <Graph
                label="Dependencies"
                vertices={items.map((item) => ({
                  id: item.project,
                  parents: item.dependsOn,
                  mark: markOfProject(item, needingPerson),
                  href: linkTo({ project: item.project }),
                  isChosen: item === chosen,
                }))}
              />
            )
          }
        </Answer>
      </Panel>
      {chosen && <Project key={chosen.project} item={chosen} mark={markOfProject(chosen, needingPerson)} />}
    </div>
  );
}

function Project({ item, mark }: { item: Dependency; mark: Mark }): ReactNode {
  const { project, dependsOn, waitsFor, detail, runId, milestone } = item;
  return (
    <Panel title={project} beside={<Badge cell={mark} />} actions={<Link href="/graphs">Close</Link>} arrives>
      <div className="item">
        {detail && <Paragraph className="prose" text={detail} />}
        <Facts
          facts={{
            After: dependsOn.join(', '),
            'Waits for': waitsFor.join(', '),
            Run: runId && <Link href={PAGES.run(runId)}>{runId}</Link>,
            Milestone: milestone && (
              <>
                <code>{shortCommit(milestone.commit)}</code>, <Age of={milestone.at} />
              </>
            ),
            History: <Link href={withQuery('/runs', { project })}>Its runs</Link>,
          }}
        />
        {milestone?.problem && (
          <div>
            <CommandButton
              command={publishCommand}
              input={{ project }}
              done={({ problem }) => problem ?? 'The milestone is pushed.'}
            >
              Push the milestone again
            </CommandButton>
          </div>
        )}
      </div>
      {useMay(startCommand) && (
        <StartForm project={project} onStarted={({ id }) => tell(`Run ${id} has started.`)} />
      )}
    </Panel>
  );
}
