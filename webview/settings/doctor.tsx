import { useCallback, useEffect, useRef, useState } from 'react';
import type { Result } from '../../server/protocol/methods';
import { useChat, useChatState } from '../context';
import { Button } from '../controls';
import { useAction } from '../use-request';
import { Entry, Section } from './section';

type Check = Result<'reins/doctor'>['checks'][number];

const titles = {
  config: 'Configuration',
  sandbox: 'Sandbox',
  provider: 'Provider',
  credentials: 'Credentials',
  model: 'Model',
};
const statuses = {
  ok: { icon: 'pass', words: 'passed' },
  warning: { icon: 'warning', words: 'needs a look' },
  failed: { icon: 'error', words: 'failed' },
  skipped: { icon: 'circle-slash', words: 'skipped' },
};

function summarize(checks: Check[]): string {
  const problems = checks.filter(({ cure }) => cure).length;
  return problems === 0 ? 'All is well.' : `${problems} ${problems === 1 ? 'problem' : 'problems'} found.`;
}

export function Doctor({ cwd }: { cwd: string }) {
  const { host, store } = useChat();
  const wanted = useChatState((state) => state.wantsDoctor);
  const [checks, setChecks] = useState<Check[]>();
  const { run, busy, error } = useAction();
  const button = useRef<HTMLButtonElement>(null);
  const examine = useCallback(() => {
    setChecks(undefined);
    run(async () => setChecks((await host.request('reins/doctor', { cwd })).checks));
  }, [run, host, cwd]);

  useEffect(() => {
    if (!wanted) return;
    store.set({ wantsDoctor: false });
    button.current?.focus();
    examine();
  }, [wanted, store, examine]);

  const action = (
    <Button ref={button} onClick={() => busy || examine()}>
      Run Checks
    </Button>
  );
  return (
    <Section title="Doctor" action={action} error={error}>
      <p className="muted" role="status">
        {checks ? summarize(checks) : busy ? 'Checking…' : 'Tries the configuration, the sandbox and the provider.'}
      </p>
      <ul>
        {checks?.map(({ id, status, finding, cure }) => (
          <Entry key={id} icon={statuses[status].icon}>
            {titles[id]} {statuses[status].words}
            <span className="detail">{finding}</span>
            {cure && <div className="cure">{cure}</div>}
          </Entry>
        ))}
      </ul>
    </Section>
  );
}
