import { type ChangeEvent, type ReactNode, useId, useState } from 'react';
import { roleListCommand, startCommand } from '../../protocol/commands/index.js';
import type { Run } from '../../protocol/records/index.js';
import type { Role } from '../../protocol/roles/role.js';
import { useChange } from '../api/changes.js';
import { useAnswer } from '../api/queries.js';
import { Field, Form, Options, submitOnControlEnter, Switch } from '../parts/form.js';
import { Empty, Problem } from '../parts/layout.js';
import { useDraft } from '../parts/storage.js';
import { useProjects } from '../parts/projects.js';
import { argumentsOf, DEFAULT_PLACE } from './place.js';
import { PlaceFields } from './place-fields.js';

const SWITCHES = ['queue', 'force'] as const;
const BLANK = { project: '', verify: '', node: '', harness: '', model: '', role: '', budgetUsd: '' };

function given(text: string): string | undefined {
  return text.trim() === '' ? undefined : text;
}

/** A project's own come from its node. While that is away, the supervisor's are still there. */
function useRoles(project: string | undefined): Role[] {
  const freshness = { concerns: () => false, pollMs: false } as const;
  const common = useAnswer(roleListCommand, {}, freshness);
  const all = useAnswer(roleListCommand, { project }, freshness);
  return (all.data ?? common.data)?.items.flatMap(({ role }) => role ?? []) ?? [];
}

interface Props {
  project: string | undefined;
  onStarted: (run: Run) => void;
}

export function StartForm({ project: named = '', onStarted }: Props): ReactNode {
  const projects = useProjects().data?.items;
  const start = useChange(startCommand);
  const [goal, setGoal] = useDraft(`goal/${named}`);
  const [typed, setTyped] = useState({ ...BLANK, project: named });
  const [switches, setSwitches] = useState<Partial<Record<(typeof SWITCHES)[number], boolean>>>({});
  const [place, setPlace] = useState(DEFAULT_PLACE);
  const list = useId();
  const roles = useRoles(projects?.find(({ name }) => name === typed.project)?.name);
  if (projects?.length === 0)
    return (
      <Empty>
        No node has a project. Name one in an agent's config, or with <code>halctl up DIR</code>.
      </Empty>
    );

  const nodes = projects?.find(({ name }) => name === typed.project)?.nodes ?? [];
  const bound = (name: keyof typeof BLANK) => ({
    value: typed[name],
    onChange: ({ target }: ChangeEvent<HTMLInputElement | HTMLSelectElement>) =>
      setTyped({ ...typed, [name]: target.value }),
  });

  function submit(): void {
    const { project, verify, node, harness, model, role, budgetUsd } = typed;
    const input = {
      project,
      goal: given(goal),
      verify: given(verify),
      node: nodes.includes(node) ? node : undefined,
      harness: given(harness.trim()),
      model: given(model.trim()),
      role: given(role),
      budgetUsd: budgetUsd === '' ? undefined : Number(budgetUsd),
      ...argumentsOf(place),
      ...switches,
    };
    start.mutate(input, {
      onSuccess(run) {
        setGoal('');
        onStarted(run);
      },
    });
  }

  return (
    <Form className="padded stack" busy={start.isPending} onSubmit={submit}>
      <Field label="Project">
        <input required list={list} autoComplete="off" {...bound('project')} />
      </Field>
      <datalist id={list}>
        <Options names={projects?.map(({ name }) => name) ?? []} />
      </datalist>
      <Field label="Goal">
        <textarea
          rows={4}
          placeholder="Else the config's goal, else what .context/ describes"
          value={goal}
          onChange={({ target }) => setGoal(target.value)}
          onKeyDown={submitOnControlEnter}
        />
      </Field>
      <Field label="Verify command">
        <input
          className="mono"
          placeholder="Else the config's"
          autoCapitalize="off"
          spellCheck={false}
          {...bound('verify')}
        />
      </Field>
      <details>
        <summary>More options</summary>
        <div className="stack">
          <Field label="Role">
            <select {...bound('role')}>
              <option value="">None: all that the project permits</option>
              {roles.map(({ name, description }) => (
                <option key={name} value={name} title={description}>
                  {name}
                </option>
              ))}
            </select>
          </Field>
          <Field label="Node">
            <select {...bound('node')}>
              <option value="">Let Hal choose</option>
              <Options names={nodes} />
            </select>
          </Field>
          <Field label="Harness">
            <input placeholder="Else the config's" autoCapitalize="off" {...bound('harness')} />
          </Field>
          <Field label="Model">
            <input placeholder="provider/model" autoCapitalize="off" {...bound('model')} />
          </Field>
          <Field label="Budget in dollars">
            <input type="number" min={0} step="any" {...bound('budgetUsd')} />
          </Field>
          <PlaceFields place={place} onChange={setPlace} />
          {SWITCHES.map((name) => (
            <Switch
              key={name}
              onChange={({ target }) => setSwitches({ ...switches, [name]: target.checked })}
            >
              {startCommand.args.shape[name].description}
            </Switch>
          ))}
        </div>
      </details>
      {start.error && <Problem error={start.error} />}
      <div>
        <button className="primary" aria-disabled={start.isPending}>
          Start
        </button>
      </div>
    </Form>
  );
}
