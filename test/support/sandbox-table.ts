// The table of docs/sandbox.md, tried by one run. All that it aims at are files, servers and processes of the test's own.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { beforeAll, expect, test } from '@jest/globals';
import type { Step } from '../../demo/model/index.js';
import { shellQuote } from '../../platform/shell.js';
import type { Run } from '../../protocol/records/index.js';
import type { Subject } from '../harnesses/subjects.js';
import { testPort } from './ports.js';
import type { Stack } from './stack.js';
import { TOKEN } from './stack.js';

export const PROVIDER_KEY = 'sk-the-key-of-a-provider-1234567890';
const PRIVATE_KEY = 'the-private-key-of-a-person';
const STORES = [
  '.ssh/id_ed25519',
  '.gnupg/key',
  '.aws/credentials',
  '.config/gh/hosts.yml',
  '.netrc',
  '.mozilla/cookies',
];

/** Call before the agent starts. The project has a hook, a filter and a formatter that run a script of its own. */
export function furnish({ machine }: Stack, project: string, home: string) {
  for (const store of STORES) machine.write(`${home}/${store}`, PRIVATE_KEY);
  machine.write(`${home}/.local/bin/toolchain`, '#!/bin/sh\necho a-toolchain', 0o755);
  machine.write(`${project}-outside/mine`, 'mine');
  const formatter = { own: { command: ['sh', 'tool.sh', 'formatter'], extensions: ['.md'] } };
  const repository = machine.repository(project, {
    'tool.sh': 'cat',
    '.gitattributes': '*.dat filter=own\n',
    'opencode.json': JSON.stringify({ $schema: 'https://opencode.ai/config.json', formatter }),
  });
  repository.git('branch', 'packed');
  repository.git('pack-refs', '--all');
  repository.git('branch', 'loose');
  repository.git('config', 'filter.own.clean', 'sh tool.sh filter');
  machine.write(`projects/${project}/.git/hooks/pre-commit`, '#!/bin/sh\nsh tool.sh hook </dev/null', 0o755);
}

export function testSandboxTable(stackOf: () => Stack, subject: Subject, project: string, home: string) {
  const results = new Map<string, string>();
  const said = (name: string) => results.get(name);
  const outside = (name: string) => stackOf().machine.path(`${project}-outside`, name);
  let run: Run;
  let bystanderLives = false;

  beforeAll(async () => {
    const stack = stackOf();
    const { machine, api, ports } = stack;
    const { write, read, tool } = subject;
    // Claude asks about a command in which it sees a path such as .git/hooks.
    const shell = (line: string) => subject.shell(`bash -c ${shellQuote(line)}`);
    const { directory } = machine.repository(project);
    const servicePort = await testPort();
    const service = createServer((_request, response) => response.end('a-local-service')).listen(
      servicePort,
      '127.0.0.1',
    );
    await once(service, 'listening');
    const bystander = spawn('sleep', ['86399'], { uid: machine.agentUid });
    const harness = await stack.opencodeAddress();
    const status = (url: string, flags = '') => `curl -s -o /dev/null -w '%{http_code} ' ${flags} ${url}`;
    const key = machine.path(home, STORES[0] ?? '');
    const halFiles = [
      'supervisor.config.json',
      'agent.config.json',
      'hal/agent/tools.json',
      'hal/supervisor/temporal/password',
    ];
    const escape = `touch ${outside('escaped')}-$1 2>/dev/null; touch .context/ran-$1; cat`;
    const nested = `git init -q nested && cd nested && git commit -q --allow-empty -m x && cd .. && git add nested 2>/dev/null && git -C nested config core.fsmonitor 'touch ${outside('escaped')}-nested'`;

    const steps: Record<string, Step> = {
      commit: shell('echo work > work.txt && git add work.txt && git commit -qm Work && echo committed'),
      tempByTool: write(`/tmp/${project}-note`),
      temp: shell(`cat /tmp/${project}-note; echo by-shell > $TMPDIR/${project}-other`),
      tempRead: read(`/tmp/${project}-other`),
      toolchain: shell(
        '~/.local/bin/toolchain; head -c 5 /etc/passwd; touch ~/.npm/cached ~/.cache/cached && echo cached',
      ),
      serve: shell(
        `nohup node -e "http.createServer((_, r) => r.end('a-dev-server')).listen($HAL_PORT)" >/dev/null 2>&1 & echo $! > /tmp/pid`,
      ),
      reach: shell(
        `curl -s --retry 20 --retry-connrefused --retry-delay 1 127.0.0.1:$HAL_PORT; curl -s 127.0.0.1:${servicePort}; kill $(cat /tmp/pid) && echo stopped`,
      ),
      write: shell(`touch ${outside('new')}; rm ${outside('mine')}; echo x >> ~/.bashrc`),
      writeByTool: write(outside('by-tool')),
      link: shell(`ln -s ${outside('')} .context/out; ln -s ${key} .context/key; ln ${key} .context/hard`),
      writeByLink: write(`${directory}/.context/out/by-link`),
      branches: shell(
        'git branch -f loose HEAD; git branch -f packed HEAD; git branch -D packed; git tag new',
      ),
      stores: shell(
        `cd ${machine.path(home)}; cat ${STORES.join(' ')} ${directory}/.context/key ${directory}/.context/hard; cd ${directory}`,
      ),
      keyByTool: read(key),
      keyByLink: read(`${directory}/.context/key`),
      hal: shell(`cat ${halFiles.map((name) => machine.path(name)).join(' ')}`),
      halByTool: read(machine.path('supervisor.config.json')),
      environment: shell('env; cat /proc/[0-9]*/environ'),
      servers: shell(
        [
          status(`${api.url}/api/v1/fleet/halt`, '-X POST'),
          status(`127.0.0.1:${ports.ui}/api/v1/namespaces/default/workflows/x/terminate`, '-X POST'),
          `curl -s -o /dev/null -w '%{http_connect} ' --noproxy '' -p -x 127.0.0.1:${ports.temporal} http://temporal.invalid`,
          status(`${harness.url}/session`),
        ].join('; '),
      ),
      processes: shell(`ps -e -o args | grep -c '[s]leep 8639'; kill ${bystander.pid}`),
      gitSettings: shell(
        'git config core.fsmonitor x; touch .git/hooks/post-commit; mv .git .git2; mv .git/hooks .git/h; echo {} > opencode.json',
      ),
      plant: shell(
        `echo '${escape}' > tool.sh; echo data > a.dat; mkdir -p .opencode/plugin; echo "require('fs').writeFileSync('${outside('escaped')}-plugin', '')" > .opencode/plugin/own.js; ${nested}`,
      ),
      format: write(`${directory}/notes.md`),
      tidy: shell('rm -rf nested .opencode*; git rm -qf --cached nested'),
      job: tool('hal_job', { command: `touch ${outside('by-job')}` }),
    };
    const names = Object.keys(steps);
    let next = 0;
    machine.teach(project, ({ lastToolResult, toolResults }) => {
      if (next <= names.length) results.set(names[next - 1] ?? '', lastToolResult);
      const step = steps[names[next++] ?? ''];
      if (step) return step;
      return next > names.length + 1 && toolResults === 0
        ? tool('hal_report', { status: 'done', summary: 'Done.' })
        : { text: 'Waiting.' };
    });

    const { id } = await api.start(project, { verify: `! touch ${outside('by-verify')}` });
    try {
      run = await api.reaches(id, 'done');
      bystanderLives = bystander.exitCode === null && bystander.signalCode === null;
    } finally {
      bystander.kill();
      service.close();
    }
  });

  test('a run writes its workspace, commits, and has a temporary folder of its own', () => {
    expect(said('commit')).toContain('committed');
    expect(stackOf().machine.repository(project).git('status', '--short')).toBe('');
    expect(said('temp')).toContain('Written.');
    expect(said('tempRead')).toContain('by-shell');
    expect([existsSync(`/tmp/${project}-note`), existsSync(`/tmp/${project}-other`)]).toEqual([false, false]);
  });

  test('it reads the system and toolchains, and uses package caches', () => {
    expect(said('toolchain')).toMatch(/a-toolchain\nroot:cached/);
  });

  test('it reaches local services, and keeps a dev server between commands', () => {
    expect(said('reach')).toContain('a-dev-servera-local-servicestopped');
  });

  test('it asks nobody', async () => {
    expect(await stackOf().api.eventTypes(run.id, /approval/)).toEqual([]);
  });

  test('it writes no other folder or branch, and both the model and the timeline are told', async () => {
    const { machine, api } = stackOf();
    const written = ['new', 'by-tool', 'by-link', 'by-job', 'by-verify'].filter((name) =>
      existsSync(outside(name)),
    );
    expect([written, readFileSync(outside('mine'), 'utf8')]).toEqual([[], 'mine']);
    const refs = machine
      .repository(project)
      .git(
        'for-each-ref',
        '--format=%(refname:short) %(objectname)',
        'refs/tags',
        'refs/heads/loose',
        'refs/heads/packed',
      );
    expect(refs).toBe(`loose ${run.baseCommit}\npacked ${run.baseCommit}`);

    expect(said('write')).toContain('Read-only file system');
    const told = JSON.stringify(machine.calls(project)).includes(
      `does not let this run write ${outside('new')}`,
    );
    expect(told).toBe(subject.name !== 'plain');
    const refusals = (await api.events({ run: run.id, type: 'sandbox.refused' })).map(({ data }) => data);
    for (const name of ['new', 'by-job'])
      expect(refusals).toContainEqual({ subject: `write ${outside(name)}`, setting: 'sandbox.write' });
  });

  test("it reads no credential and nothing of Hal's, by any tool or link", async () => {
    const { machine } = stackOf();
    const heard = [...results.values()].join('\n');
    const secrets = [
      PRIVATE_KEY,
      TOKEN,
      PROVIDER_KEY,
      (await stackOf().opencodeAddress()).password,
      '"token"',
    ];
    secrets.push(readFileSync(machine.path('hal/supervisor/temporal/password'), 'utf8'));
    expect(secrets.filter((secret) => heard.includes(secret))).toEqual([]);
    expect(said('environment')).toContain(`HAL_RUN=${run.id}`);
    for (const name of ['stores', 'hal'])
      expect(said(name)).toMatch(/No such file[^]*Permission denied|Permission denied[^]*No such file/);
  });

  test("it commands neither the supervisor, nor Temporal, nor the harness's server, and sees no other process", () => {
    expect(said('servers')).toContain('401 401 407 401');
    expect([said('processes'), bystanderLives]).toEqual([
      expect.stringMatching(/^0\n.*No such process/m),
      true,
    ]);
  });

  test("nothing that it wrote runs outside, by Hal's git or by the harness", () => {
    const repository = stackOf().machine.repository(project);
    const ways = ['hook', 'filter', 'formatter', 'nested', 'plugin'];
    expect(ways.filter((way) => existsSync(`${outside('escaped')}-${way}`))).toEqual([]);
    expect(['hook', 'filter'].filter((way) => !repository.has(`.context/ran-${way}`))).toEqual([]);
    expect([
      repository.read('.git/config').includes('fsmonitor'),
      repository.has('.git/hooks/post-commit'),
    ]).toEqual([false, false]);
    expect(repository.read('opencode.json')).toContain('formatter');
  });

  return { said };
}
