// Builds the programs into dist/. `node scripts/build.mjs halctl agent` builds only those parts.

import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const forNode = { bundle: true, platform: 'node', format: 'esm', target: 'node20', outdir: 'dist' };

// Bundled CommonJS libraries call `require` for Node's own modules.
const selfContained = {
  minify: true,
  keepNames: true,
  // Its default entry loads its parts in a way that a bundler cannot follow.
  alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
  banner: {
    js: "import{createRequire as makeRequire}from'node:module';const require=makeRequire(import.meta.url);",
  },
};

async function textOf(entryPoint, options = {}) {
  const { outputFiles } = await build({ ...forNode, ...options, entryPoints: [entryPoint], write: false });
  return outputFiles[0].text;
}

/**
 * V8 holds a program in two bytes a character if one needs it. esbuild escapes all but those in regular expressions
 * and in `String.raw`, which the agent uses only for regular expressions.
 */
function inAscii(program) {
  if (/\\[\u0080-\uffff]/.test(program))
    throw new Error('Remove the backslash before a character that is not ASCII.');
  return program.replace(
    /[\u0080-\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

const parts = {
  async agent() {
    const small = { ...selfContained, keepNames: false };
    const packed = async (entryPoint) => gzipSync(await textOf(entryPoint, small)).toString('base64');
    // Every agent holds these in memory, and seldom uses them.
    const texts = {
      OPENCODE_1_PLUGIN_GZIP: await packed('agent/harness/opencode/v1/plugin.ts'),
      OPENCODE_2_PLUGIN_GZIP: await packed('agent/harness/opencode/v2/plugin.ts'),
      SECRETS_SCANNER_GZIP: await packed('agent/secrets/scanner/main.ts'),
      ACP_BRIDGE_GZIP: await packed('agent/harness/acp/bridge/main.ts'),
      ACP_SDK_GZIP: await packed('@agentclientprotocol/sdk/unstable'),
    };
    const program = await textOf('agent/main.ts', {
      ...selfContained,
      define: Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, JSON.stringify(text)])),
    });
    await writeFile('dist/hal-agent.js', inAscii(program), { mode: 0o755 });
  },

  async supervisor() {
    await build({
      ...forNode,
      entryPoints: { 'hal-supervisor': 'supervisor/main.ts' },
      packages: 'external',
    });
  },

  async halctl() {
    const { metafile } = await build({
      ...forNode,
      ...selfContained,
      entryPoints: { halctl: 'halctl/main.ts', 'halctl-commands': 'halctl/commands.ts' },
      // Naming each function costs a tenth of halctl's start.
      keepNames: false,
      splitting: true,
      chunkNames: 'halctl-[name]-[hash]',
      external: ['typescript'],
      metafile: true,
    });
    const stale = (await readdir('dist')).filter(
      (name) => name.startsWith('halctl-') && !metafile.outputs[`dist/${name}`],
    );
    await Promise.all(stale.map((name) => rm(`dist/${name}`)));
  },

  async demo() {
    await build({ ...forNode, ...selfContained, entryPoints: { 'hal-demo': 'demo/main.ts' } });
  },

  async web() {
    // Vite would follow the caller's, and ship React's development build.
    process.env.NODE_ENV = 'production';
    const vite = await import('vite');
    const { output } = await vite.build({
      configFile: false,
      root: 'web',
      base: './',
      logLevel: 'warn',
      // The Content-Security-Policy allows no data: address.
      build: {
        outDir: '../dist/web',
        emptyOutDir: true,
        assetsInlineLimit: 0,
        chunkSizeWarningLimit: 1000,
        license: { fileName: 'licenses.md' },
        // React Query marks its files for servers, of which there is none.
        rolldownOptions: {
          onLog: (level, log, print) => log.code === 'MODULE_LEVEL_DIRECTIVE' || print(level, log),
        },
      },
    });
    for (const { fileName } of output.filter((file) => file.fileName.startsWith('assets/'))) {
      await writeFile(`dist/web/${fileName}.gz`, gzipSync(await readFile(`dist/web/${fileName}`)));
    }
  },

  async workflows() {
    const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
    const { code } = await bundleWorkflowCode({
      workflowsPath: fileURLToPath(new URL('../workflows/index.ts', import.meta.url)),
      logger: new DefaultLogger('WARN'),
    });
    await writeFile('dist/workflow-bundle.js', code);
  },
};

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts);
await mkdir('dist', { recursive: true });
await Promise.all(chosen.map((name) => parts[name]()));
