import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { signedIn } from '../api/actor.js';
import { call, signIn } from '../api/client.js';
import { whoamiCommand } from '../../protocol/commands/index.js';
import { HalError } from '../../protocol/errors.js';
import { Field, Form } from '../parts/form.js';
import { Problem, useTitle } from '../parts/layout.js';
import { Brand } from './brand.js';

async function enter(token: string): Promise<void> {
  await signIn(token.trim());
  await call(whoamiCommand, {}).catch(() => {
    throw new HalError(
      'unauthorized',
      'The token is right, but the sign-in did not last.',
      'Allow cookies for this address.',
    );
  });
  await signedIn();
}

export function SignInPage({ linkProblem }: { linkProblem: Error | null }): ReactNode {
  const [token, setToken] = useState('');
  const attempt = useMutation({ mutationFn: enter, gcTime: 0 });
  const problem = attempt.isIdle ? linkProblem : attempt.error;
  useTitle('Sign in');

  return (
    <main className="door">
      <Brand />
      <Form className="panel padded stack" busy={attempt.isPending} onSubmit={() => attempt.mutate(token)}>
        <h1>Sign in</h1>
        {/* A password manager files a secret under a name. */}
        <input hidden readOnly autoComplete="username" value="hal-o-swarm" />
        <Field label="Token">
          <input
            type="password"
            autoComplete="current-password"
            required
            value={token}
            onChange={({ target }) => setToken(target.value)}
          />
        </Field>
        {problem && <Problem error={problem} />}
        <button className="primary" aria-disabled={attempt.isPending}>
          Sign in
        </button>
        <p className="muted">
          An admin makes a token with <code>halctl token create</code>. Where halctl is logged in,{' '}
          <code>halctl dashboard</code> prints a link that needs none.
        </p>
      </Form>
    </main>
  );
}
