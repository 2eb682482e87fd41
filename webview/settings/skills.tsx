import { useChat } from '../context';
import { IconButton } from '../controls';
import { useAction, useRequest } from '../use-request';
import { Entry, Section } from './section';

export function Skills({ cwd, trigger }: { cwd: string; trigger: unknown }) {
  const { host } = useChat();
  const { data, error, reload } = useRequest('skills/list', { cwds: [cwd] }, trigger);
  const action = useAction();
  const { skills = [], errors = [] } = data?.data[0] ?? {};

  async function turn(path: string, enabled: boolean) {
    await host.request('skills/config/write', { path, enabled });
    reload();
    // The project's own configuration, or a profile, may have the last word.
    const after = (await host.request('skills/list', { cwds: [cwd] })).data[0]?.skills;
    if (after?.some((skill) => skill.path === path && skill.enabled !== enabled))
      throw new Error("A profile or this project's .reins/config.toml overrides your setting for that skill.");
  }

  const opener = (name: string, target: string) => (
    <IconButton icon="go-to-file" label={`Open ${name}`} onClick={() => host.act({ type: 'openLink', target, cwd })} />
  );
  return (
    <Section title="Skills" error={error ?? action.error}>
      {data && skills.length + errors.length === 0 && (
        <p className="muted">None yet. A skill is a folder with a SKILL.md, in .agents/skills.</p>
      )}
      <ul>
        {skills.map(({ name, description, path, scope, enabled }, index) => (
          <li className="entry" key={path}>
            <input
              type="checkbox"
              id={`skill-${index}`}
              checked={enabled}
              onChange={() => action.run(() => turn(path, !enabled))}
            />
            <label className="entry-text" htmlFor={`skill-${index}`}>
              {name} <span className="muted">· {scope === 'repo' ? 'this project' : 'yours'}</span>
              <span className="detail brief">{description}</span>
            </label>
            {opener(name, path)}
          </li>
        ))}
        {errors.map(({ path, message }) => (
          <Entry key={path} icon="error" action={opener(path, path)}>
            {path.split(/[/\\]/).slice(-2).join('/')}
            <span className="detail">Left out: {message}</span>
          </Entry>
        ))}
      </ul>
    </Section>
  );
}
