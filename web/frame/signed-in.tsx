import pRetry from 'p-retry';
import { type ReactNode, useEffect, useState } from 'react';
import { useLocation } from 'wouter';
import { codeOf } from '../../protocol/errors.js';
import { ActorContext, useActor } from '../api/actor.js';
import { signIn } from '../api/client.js';
import { Loading, Problem } from '../parts/layout.js';
import { complain } from '../parts/toasts.js';
import { SignInPage } from './sign-in.js';

/** Shows its children to whoever is signed in. The address stays, so a link leads on after the sign-in. */
export function SignedIn({ children }: { children: ReactNode }): ReactNode {
  const link = useSignInLink();
  const { data: actor, error } = useActor(!link.isPending);
  const [wasSignedIn, setWasSignedIn] = useState<boolean>();
  if (wasSignedIn === undefined && actor !== undefined) setWasSignedIn(actor !== null);

  // Whoever was signed in before still is, and perhaps with less access than the link would have given.
  useEffect(() => {
    if (link.problem && wasSignedIn) complain(link.problem);
  }, [link.problem, wasSignedIn]);

  if (actor) return <ActorContext value={actor}>{children}</ActorContext>;
  if (actor === null) return <SignInPage linkProblem={link.problem} />;
  return <main className="door">{error ? <Problem error={error} /> : <Loading />}</main>;
}

/** Spends the code in the address, if there is one, and takes it out of the history. */
function useSignInLink(): { isPending: boolean; problem: Error | null } {
  const [path, navigate] = useLocation();
  const [code] = useState(() => (path === '/sign-in' ? location.hash.slice(1) : ''));
  const [outcome, setOutcome] = useState<{ problem: Error | null } | undefined>(
    code ? undefined : { problem: null },
  );

  useEffect(() => {
    if (!code) return;
    navigate('/', { replace: true });
    pRetry(() => signIn(code), {
      retries: 4,
      shouldRetry: ({ error }) => codeOf(error) === 'unreachable',
    }).then(
      () => setOutcome({ problem: null }),
      (problem: Error) => setOutcome({ problem }),
    );
  }, [code, navigate]);

  return { isPending: !outcome, problem: outcome?.problem ?? null };
}
