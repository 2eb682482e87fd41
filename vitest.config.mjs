import { defineConfig } from 'vitest/config';

const globalSetup = ['test/support/generate-schemas.ts'];
const project = (name, options) => ({ test: { name, include: [`test/${name}/**/*.test.ts`], ...options } });

export default defineConfig({
  test: {
    projects: [
      project('unit', { testTimeout: 60_000, setupFiles: ['test/support/seed.ts'] }),
      project('protocol', { globalSetup, testTimeout: 60_000, expect: { poll: { timeout: 15_000 } } }),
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
        hookTimeout: 60_000,
        // The editor's own focus and file watching can race with a test.
        retry: 2,
        fileParallelism: false,
        sequence: { groupOrder: 1 },
        expect: { poll: { timeout: 30_000 } },
      }),
    ],
  },
});
