import { awaitFile } from '../../support/model.js';
import { QUICK, type Stack } from '../../support/stack.js';
import { MACHINE_ROOT } from '../release.js';

export const OPTIONS = {
  projects: {
    lib: { verify: 'test -e lib.txt', review: ['validator'] },
    app: { goal: 'Use the library.', model: 'scripted/tiny' },
    led: {},
    equipped: {},
    unequipped: {},
    blocked: {},
    paused: {},
    asking: { permissions: [{ tool: 'bash', pattern: 'touch *', action: 'ask' }] },
    verifying: { verify: awaitFile(`${MACHINE_ROOT}/go`) },
    'handing-over': {},
    planned: {},
    spooling: {},
    troubled: {},
    moved: {},
    leading: {},
    reviewed: { review: ['validator'] },
    gated: { gates: [{ command: `test -e ${MACHINE_ROOT}/go` }] },
    spent: {},
  },
  config: {
    dependencies: { app: { depends_on: ['lib'] } },
    // The folders are opened years later.
    retention_days: 36_500,
    timezone: 'UTC',
    auto_intervention: { ...QUICK, handover: { timeout_sec: 600 } },
  },
};

export function writeManifest({ machine }: Stack) {
  const needing = (tool: string) => ({
    tools: [tool],
    env_vars: { PATH: machine.path('tools') },
    install: { [tool]: `install -D ${machine.path('tool')} ${machine.path('tools', tool)}` },
  });
  machine.write('tool', '#!/bin/sh\necho 1.0.0\n', 0o755);
  machine.writeJson('env-manifest.json', {
    projects: { equipped: needing('widget'), unequipped: needing('gadget') },
  });
}
