import { type ReactNode, useState } from 'react';
import { memoryAddCommand } from '../../protocol/commands/index.js';
import { useMay } from '../api/actor.js';
import { useChange } from '../api/changes.js';
import { Field, Form, submitOnControlEnter, Switch } from '../parts/form.js';
import { Empty, Panel, Problem } from '../parts/layout.js';
import { useDraft } from '../parts/storage.js';

export function AddNote({ project }: { project: string | undefined }): ReactNode {
  const add = useChange(memoryAddCommand);
  const [text, setText] = useDraft(`note/${project}`);
  const [pin, setPin] = useState(false);
  if (!useMay(memoryAddCommand)) return null;

  return (
    <Panel title="Add a note">
      {project === undefined ? (
        <Empty>Choose its project above.</Empty>
      ) : (
        <Form
          className="padded stack"
          busy={add.isPending}
          onSubmit={() => add.mutate({ project, text, pin }, { onSuccess: () => setText('') })}
        >
          <Field label="Note">
            <textarea
              required
              rows={2}
              value={text}
              onChange={({ target }) => setText(target.value)}
              onKeyDown={submitOnControlEnter}
            />
          </Field>
          <Switch onChange={({ target }) => setPin(target.checked)}>
            {memoryAddCommand.args.shape.pin.description}
          </Switch>
          {add.error && <Problem error={add.error} />}
          <div>
            <button className="primary" aria-disabled={add.isPending}>
              Add
            </button>
          </div>
        </Form>
      )}
    </Panel>
  );
}
