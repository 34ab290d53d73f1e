import { findChromium, NO_CHROMIUM } from './scripts/chromium.mjs';

// With REQUIRE_BROWSER, as in CI, these tests run in any case, and fail if there is none.
const testsDashboard = Boolean(process.env.REQUIRE_BROWSER || findChromium());
if (!testsDashboard && process.argv.includes('browser'))
  process.once('exit', () => console.error(`\nThe dashboard was NOT tested in a browser. ${NO_CHROMIUM}`));

const jsc = {
  parser: { syntax: 'typescript' },
  target: 'es2022',
  experimental: { keepImportAttributes: true },
};

const shared = {
  testEnvironment: 'node',
  testEnvironmentOptions: { globalsCleanup: 'off' },
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  modulePathIgnorePatterns: ['<rootDir>/.scratch/', '<rootDir>/test/harnesses/programs/'],
  transform: { '^.+\\.ts$': ['@swc/jest', { jsc }] },
};

// Each of these keeps Temporal, a supervisor, an agent and opencode busy: one at a time fills two cores.
const serial = { ...shared, runner: '<rootDir>/scripts/serial-runner.mjs' };

// The tests beside the source that run real git or other programs, and so take seconds each.
const WITH_PROGRAMS = [
  'agent/{environment,jobs,reports,repository,runs,secrets}/**/*',
  'halctl/{environment,up}/*',
  'platform/{lock,processes,repository}',
  'platform/proxy/clients',
  'scripts/reference/*',
  'supervisor/chat/channels/listen',
  'supervisor/core/temporal/cli',
  'supervisor/cost/billing/billing',
].map((path) => `**/${path}.test.ts`);

export default {
  maxWorkers: 2,
  testTimeout: 240_000,
  coverageProvider: 'v8',
  projects: [
    {
      ...shared,
      displayName: 'unit',
      testMatch: ['<rootDir>/**/*.test.ts', ...WITH_PROGRAMS.map((glob) => `!${glob}`)],
      testPathIgnorePatterns: ['/node_modules/', '<rootDir>/test/'],
    },
    { ...shared, displayName: 'programs', testMatch: WITH_PROGRAMS },
    { ...shared, displayName: 'core', testMatch: ['<rootDir>/test/core/*.test.ts'] },
    { ...shared, displayName: 'workflows', testMatch: ['<rootDir>/test/workflows/**/*.test.ts'] },
    { ...serial, displayName: 'system', testMatch: ['<rootDir>/test/system/**/*.test.ts'] },
    {
      ...serial,
      displayName: 'browser',
      testMatch: [testsDashboard ? '<rootDir>/test/browser/**/*.test.ts' : '<rootDir>/nothing'],
    },
    // The crash matrix and the installs take minutes, so `npm test` leaves them to `npm run test:long`.
    { ...serial, displayName: 'long', testMatch: ['<rootDir>/test/{long,releases}/*.test.ts'] },
    { ...serial, displayName: 'harnesses', testMatch: ['<rootDir>/test/harnesses/*.test.ts'] },
  ],
};
