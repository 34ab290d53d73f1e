import { cpSync, existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { delimiter, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { packageFile } from '../../platform/paths.js';
import { findTemporalCli } from '../../supervisor/core/temporal/cli.js';
import { scratchFolders } from '../support/scratch.js';

const require = createRequire(import.meta.url);
const manifest = require('../../package.json');

const CHECKOUT = packageFile('');
const TIMEOUT_MS = 12 * 60_000;

/** What `npm run` has added, which would lead a program back to this checkout and its opencode. */
const NPM_RUN_VARIABLE = /^(INIT_CWD|npm_(package_.*|lifecycle_.*|command|config_(local_prefix|loglevel)))$/;
const NPM_RUN_FOLDER = /node_modules\/\.bin$/;

const USER_ENV = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !NPM_RUN_VARIABLE.test(name))),
  PATH: process.env.PATH?.split(delimiter)
    .filter((folder) => !NPM_RUN_FOLDER.test(folder))
    .join(delimiter),
  JOBS: 'max',
};

const scratch = scratchFolders();
let tarball: string;

async function run(cwd: string, [program = '', ...args]: string[], env: Record<string, string> = {}) {
  const options = { cwd, env: { ...USER_ENV, ...env }, extendEnv: false, timeout: TIMEOUT_MS };
  return (await execa(program, args, options)).stdout;
}

async function install(source: string) {
  const folder = scratch('install');
  // Without a manifest, npm would install into any folder above that has one.
  writeFileSync(join(folder, 'package.json'), '{}');
  await run(folder, ['npm', 'install', source], await prebuiltSqlite());
  return folder;
}

async function expectWorkingPrograms(folder: string) {
  for (const program of Object.keys(manifest.bin)) {
    expect(await run(folder, [`node_modules/.bin/${program}`, '--version'])).toContain(manifest.version);
  }
  const TEMPORAL_CLI = await findTemporalCli({ onInstall: () => {} });
  const tour = await run(folder, ['node_modules/.bin/halctl', 'up', '--demo', '--once'], { TEMPORAL_CLI });
  expect(tour).toContain('done, verified');
}

/**
 * Offers the checkout's compiled SQLite binding to better-sqlite3's install script, as a prebuilt one.
 * That saves minutes, and every script still runs. The file's name holds the version, so any other
 * version is compiled as usual.
 */
async function prebuiltSqlite() {
  const manifestFile = require.resolve('better-sqlite3/package.json');
  const target = `node-v${process.versions.modules}-${process.platform}-${process.arch}`;
  const folder = scratch('prebuilds');
  const archive = join(folder, `better-sqlite3-v${require(manifestFile).version}-${target}.tar.gz`);

  await run(dirname(manifestFile), ['tar', '-czf', archive, 'build/Release/better_sqlite3.node']);
  return { npm_config_better_sqlite3_local_prebuilds: folder };
}

beforeAll(async () => {
  // In a copy with no dist/, so that the tarball holds only what packing builds.
  const folder = scratch('pack');
  const files = (
    await run(CHECKOUT, ['git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard'])
  ).split('\0');
  for (const file of files.filter((name) => name !== '' && existsSync(join(CHECKOUT, name))))
    cpSync(join(CHECKOUT, file), join(folder, file));
  symlinkSync(join(CHECKOUT, 'node_modules'), join(folder, 'node_modules'));

  await run(folder, ['npm', 'pack']);
  tarball = join(folder, `${manifest.name}-${manifest.version}.tgz`);
});

// A missing one can go unnoticed in an install, for as long as another package happens to bring it along.
test('the dependencies are opencode and exactly what the supervisor imports, as the rest is bundled', () => {
  const supervisor = readFileSync(packageFile('dist/hal-supervisor.js'), 'utf8');
  const imports = [
    ...supervisor.matchAll(/(?:^(?:import|}) (?:.*from )?|\bimport\()"((?:@[^/"]+\/)?[^/"]+)/gm),
  ];
  const packages = imports.map(([, name = '']) => name).filter((name) => !isBuiltin(name));

  // undici is a peer of Bolt's. Left to itself, npm would choose a version that needs a later Node.js.
  expect(new Set(Object.keys(manifest.dependencies))).toEqual(
    new Set([...packages, 'opencode-ai', 'undici']),
  );
  expect(supervisor).not.toMatch(/from "(discord.js|@slack\/bolt|grammy)/);
});

test(
  'installed from the tarball, the demo gets done',
  async () => {
    await expectWorkingPrograms(await install(tarball));
  },
  TIMEOUT_MS,
);

test(
  'installed from the git URL of HEAD, the demo gets done',
  async () => {
    const head = await run(CHECKOUT, ['git', 'rev-parse', 'HEAD']);
    const url = `git+${pathToFileURL(CHECKOUT).href.replace(/\/$/, '')}#${head}`;
    await expectWorkingPrograms(await install(url));
  },
  TIMEOUT_MS,
);
