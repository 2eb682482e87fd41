import { defineConfig } from 'vitest/config';

const globalSetup = ['test/support/generate-schemas.ts'];
const project = (name, options) => ({
  // Removing a large tree at the end of a test takes a while on a busy disk.
  test: { name, include: [`test/${name}/**/*.test.ts`], hookTimeout: 120_000, ...options },
});

// What runs where. All other protocol tests need Linux: for bubblewrap, /proc, GNU tools or tmux, or to keep Codex off
// the network and the tests off the user's keychain.
const portable = process.platform !== 'linux' && { include: ['test/protocol/{systems,any-model}.test.ts'] };
// These are about bash, or start programs as only Unix can.
const notOnWindows = process.platform === 'win32' && {
  exclude: ['test/unit/{plain-reads,rules,trial,ignore-rules,import-rules}.test.ts'],
};

export default defineConfig({
  test: {
    projects: [
      project('unit', { testTimeout: 60_000, setupFiles: ['test/support/seed.ts'], ...notOnWindows }),
      project('protocol', { globalSetup, testTimeout: 60_000, expect: { poll: { timeout: 15_000 } }, ...portable }),
      // It downloads VS Code.
      project('desktop', { testTimeout: 600_000, sequence: { groupOrder: 1 } }),
      project('heavy', {
        globalSetup,
        testTimeout: 300_000,
        fileParallelism: false,
        expect: { poll: { timeout: 60_000 } },
      }),
      // They print figures, and assert nothing of time.
      project('bench', { testTimeout: 600_000, expect: { poll: { timeout: 120_000 } } }),
      // One editor at a time, after the rest: each takes a core, and these tests type against a clock.
      project('editor', {
        globalSetup,
        testTimeout: 180_000,
        // The editor's own focus and file watching can race with a test.
        retry: 2,
        fileParallelism: false,
        sequence: { groupOrder: 1 },
        expect: { poll: { timeout: 30_000 } },
      }),
    ],
  },
});
