import { type ReactNode, use } from 'react';
import { ActorContext, signedOut } from '../api/actor.js';
import { signOut } from '../api/client.js';
import { Field } from '../parts/form.js';
import { forgetDrafts } from '../parts/storage.js';
import { complain } from '../parts/toasts.js';
import { applyTheme, chosenTheme, Theme, THEMES } from './theme.js';

async function leave(): Promise<void> {
  await signOut();
  forgetDrafts();
  signedOut();
}

export function Account(): ReactNode {
  const { name, access, team } = use(ActorContext);
  return (
    <>
      <button className="quiet account" popoverTarget="account" aria-label={`Account: ${name}`}>
        {name}
      </button>
      <div id="account" popover="auto" className="panel padded">
        <div className="stack">
          <p>
            <strong>{name}</strong> has {team === null ? access : `${access} of ${team}`} access.
          </p>
          <Field label="Theme">
            <select
              defaultValue={chosenTheme()}
              onChange={({ target }) => applyTheme(Theme.parse(target.value))}
            >
              {THEMES.map((theme) => (
                <option key={theme}>{theme}</option>
              ))}
            </select>
          </Field>
          <button onClick={() => void leave().catch(complain)}>Sign out</button>
        </div>
      </div>
    </>
  );
}
