import type { ReactNode } from 'react';
import { roleAddCommand, roleListCommand, roleRemoveCommand } from '../../protocol/commands/index.js';
import type { RoleEntry } from '../../protocol/roles/role.js';
import { useMay } from '../api/actor.js';
import { useAnswer } from '../api/queries.js';
import { useAddress } from '../parts/address.js';
import { CommandButton } from '../parts/command-button.js';
import { Answer, Page, Panel } from '../parts/layout.js';
import { ProjectChoice } from '../parts/project-choice.js';
import { AddPack } from './add-pack.js';
import { RolesTable } from './table.js';

export function RolesPage(): ReactNode {
  const { query } = useAddress();
  const answer = useAnswer(
    roleListCommand,
    { project: query.project },
    { concerns: () => false, pollMs: 30_000 },
  );
  const mayAdd = useMay(roleAddCommand);

  return (
    <Page title="Roles">
      <Panel title="What each may do" actions={<ProjectChoice none="For every project" />}>
        <Answer of={answer}>
          {({ items }) => (
            <>
              <RolesTable entries={items} />
              {mayAdd && <Packs entries={items} />}
            </>
          )}
        </Answer>
      </Panel>
      {mayAdd && <AddPack />}
    </Page>
  );
}

function Packs({ entries }: { entries: RoleEntry[] }): ReactNode {
  const names = new Set(
    entries.filter(({ origin }) => origin === 'pack').map(({ name }) => name.replace(/\/.*/, '')),
  );
  if (names.size === 0) return null;
  return (
    <div className="item line">
      {[...names].map((name) => (
        <CommandButton
          key={name}
          command={roleRemoveCommand}
          input={{ pack: name }}
          confirm={{ title: `Remove the pack ${name}?`, text: 'Live runs keep their roles.' }}
          done={() => `The pack ${name} is removed.`}
        >
          {`Remove the pack ${name}`}
        </CommandButton>
      ))}
    </div>
  );
}
