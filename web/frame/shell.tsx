import { type ReactNode, useEffect, useRef } from 'react';
import { Link, useLocation } from 'wouter';
import { haltCommand, releaseCommand } from '../../protocol/commands/index.js';
import { type Connection, useLiveUpdates } from '../api/live.js';
import { useAttention } from '../overview/use-attention.js';
import { CommandButton } from '../parts/command-button.js';
import { Badge } from '../parts/marks.js';
import { Toasts } from '../parts/toasts.js';
import { Account } from './account.js';
import { Brand } from './brand.js';

const SECTIONS = {
  '': 'Overview',
  runs: 'Runs',
  graphs: 'Graphs',
  roles: 'Roles',
  memory: 'Memory',
  cost: 'Cost',
  environments: 'Environments',
};

const CONNECTIONS = {
  connecting: { text: 'Connecting', tone: 'muted' },
  live: { text: 'Live', tone: 'good' },
  reconnecting: { text: 'Reconnecting', tone: 'attention' },
} as const;

/** What is around every page. */
export function Shell({ children }: { children: ReactNode }): ReactNode {
  const connection = useLiveUpdates();
  const attention = useAttention().data;
  const section = useLocation()[0].split('/')[1] ?? '';
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    scrollTo(0, 0);
  }, [section]);

  return (
    <>
      <button className="skip" onClick={() => main.current?.focus()}>
        Skip to the page
      </button>
      <header className="top">
        <div className="bar">
          <Brand />
          <nav aria-label="Sections">
            {Object.entries(SECTIONS).map(([name, label]) => (
              <Link key={name} href={`/${name}`} aria-current={name === section ? 'page' : undefined}>
                {label}
                {name === '' && attention?.count ? (
                  <span className="count">
                    {attention.count}
                    <span className="unseen"> for a person</span>
                  </span>
                ) : null}
              </Link>
            ))}
          </nav>
          <output aria-label="Connection">
            <Badge plain cell={CONNECTIONS[connection]} />
          </output>
          {!attention?.halted && <HaltButton />}
          <Account />
        </div>
        <Banners connection={connection} halted={attention?.halted ?? false} />
      </header>
      <main ref={main} tabIndex={-1}>
        {children}
      </main>
      <Toasts />
    </>
  );
}

function HaltButton(): ReactNode {
  return (
    <CommandButton
      command={haltCommand}
      input={{}}
      look="danger"
      confirm={{
        title: 'Halt the fleet?',
        text: 'Every run is interrupted, and held with all new ones until you release them.',
      }}
    >
      Halt
    </CommandButton>
  );
}

function Banners({ connection, halted }: { connection: Connection; halted: boolean }): ReactNode {
  return (
    <>
      {connection === 'reconnecting' && (
        <p className="banner attention">
          The supervisor does not answer, so this page may be behind. It catches up by itself.
        </p>
      )}
      {halted && (
        <div className="banner bad">
          The fleet is halted. No run goes on until it is released.
          <CommandButton command={releaseCommand} input={{}} done={() => 'The fleet is released.'}>
            Release
          </CommandButton>
        </div>
      )}
    </>
  );
}
