import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { memoryForgetCommand, memorySearchCommand } from '../../protocol/commands/index.js';
import { PAGES } from '../../protocol/http/dashboard.js';
import type { MemoryEntry } from '../../protocol/records/memory.js';
import { oneLine, replaceControlCharacters } from '../../protocol/text.js';
import { useAnswer } from '../api/queries.js';
import { Pager, SearchBox, useAddress } from '../parts/address.js';
import { CommandButton } from '../parts/command-button.js';
import { Answer, Empty, Page, Panel } from '../parts/layout.js';
import { Badge } from '../parts/marks.js';
import { Age } from '../parts/text.js';
import { ProjectChoice } from '../parts/project-choice.js';
import { concernsRuns } from '../runs/table.js';
import { AddNote } from './add-note.js';

export function MemoryPage(): ReactNode {
  const { project, q, after } = useAddress().query;
  const answer = useAnswer(
    memorySearchCommand,
    { project, q, after },
    { concerns: concernsRuns, keepLast: true },
  );

  const search = <SearchBox name="q" label="Search the memory" placeholder="Words, in any language" />;
  return (
    <Page title="Memory" actions={<ProjectChoice />}>
      <Panel title={q === undefined ? 'Pinned and newest first' : 'Best first'} actions={search}>
        <Answer of={answer}>
          {({ items, next }) => (
            <>
              {items.length === 0 && (
                <Empty>
                  {q === undefined
                    ? 'Each run that ends leaves its outcome here.'
                    : 'Nothing matches. Try other words.'}
                </Empty>
              )}
              {items.map((entry) => (
                <Entry key={entry.id} entry={entry} />
              ))}
              <Pager next={next} />
            </>
          )}
        </Answer>
      </Panel>
      <AddNote key={project} project={project} />
    </Page>
  );
}

function Entry({
  entry: { id, project, kind, pinned, text, author, runId, createdAt },
}: {
  entry: MemoryEntry;
}): ReactNode {
  return (
    <article className="item" aria-label={`Entry ${id}`}>
      <p className="prose">{replaceControlCharacters(text)}</p>
      <div className="line">
        <Badge cell={{ text: pinned ? 'pinned' : kind, tone: pinned ? 'attention' : 'muted' }} />
        <span className="muted">
          <bdi>{project}</bdi>, by{' '}
          {runId === null ? <bdi>{author}</bdi> : <Link href={PAGES.run(runId)}>{author}</Link>},{' '}
          <Age of={createdAt} />
        </span>
        <CommandButton
          command={memoryForgetCommand}
          input={{ id }}
          confirm={{ title: `Forget this ${kind}?`, text: oneLine(replaceControlCharacters(text), 200) }}
          done={() => 'Forgotten.'}
        >
          Forget
        </CommandButton>
      </div>
    </article>
  );
}
