import { type ReactNode, useState } from 'react';
import { roleAddCommand } from '../../protocol/commands/index.js';
import { shortCommit } from '../../protocol/format.js';
import { useChange } from '../api/changes.js';
import { Field, Form } from '../parts/form.js';
import { Panel, Problem } from '../parts/layout.js';
import { RolesTable } from './table.js';

/** It installs the very commit that it has shown. */
export function AddPack(): ReactNode {
  const add = useChange(roleAddCommand);
  const [source, setSource] = useState('');
  const pack = add.data;

  return (
    <Panel title="Add a pack">
      <Form
        className="padded stack"
        busy={add.isPending}
        onSubmit={() => add.mutate({ source: source.trim() })}
      >
        <Field label="Git URL">
          <input
            required
            autoCapitalize="off"
            spellCheck={false}
            value={source}
            onChange={({ target }) => setSource(target.value)}
          />
        </Field>
        {add.error && <Problem error={add.error} />}
        <div>
          <button aria-disabled={add.isPending}>Show what it may do</button>
        </div>
      </Form>
      {pack?.installed && (
        <p className="item">
          <output>The pack {pack.name} is installed.</output>
        </p>
      )}
      {pack?.installed === false && (
        <>
          <RolesTable entries={pack.roles} />
          <p className="item line">
            <button
              className="primary"
              onClick={() => add.mutate({ source: pack.source, confirm: pack.pin })}
            >
              Install {pack.name} at {shortCommit(pack.pin)}
            </button>
            {pack.replaces && <span>It replaces {pack.replaces}.</span>}
          </p>
        </>
      )}
    </Panel>
  );
}
