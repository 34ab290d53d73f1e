import type { ChangeEvent, ReactNode } from 'react';
import { startCommand } from '../../protocol/commands/index.js';
import { Field, Switch } from '../parts/form.js';
import { argumentsOf, impliesWorktree, type Place } from './place.js';

interface Props {
  place: Place;
  onChange: (place: Place) => void;
}

export function PlaceFields({ place, onChange }: Props): ReactNode {
  const bound = (name: 'base' | 'branch') => ({
    value: place[name],
    disabled: place.inPlace,
    autoCapitalize: 'off',
    spellCheck: false,
    onChange: ({ target }: ChangeEvent<HTMLInputElement>) => onChange({ ...place, [name]: target.value }),
  });

  return (
    <>
      <Switch
        checked={place.inPlace}
        onChange={({ target }) => onChange({ ...place, inPlace: target.checked })}
      >
        In place: work in the project's checkout even if a person's uncommitted changes are there
      </Switch>
      <Switch
        checked={argumentsOf(place).worktree ?? false}
        disabled={place.inPlace || impliesWorktree(place)}
        onChange={({ target }) => onChange({ ...place, worktree: target.checked })}
      >
        {startCommand.args.shape.worktree.description}
      </Switch>
      <Field label="Base">
        <input placeholder="Where the worktree starts, such as origin/main" {...bound('base')} />
      </Field>
      <Field label="Branch">
        <input placeholder="The worktree's branch; else Hal names it" {...bound('branch')} />
      </Field>
    </>
  );
}
