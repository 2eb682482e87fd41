import { useRequest } from '../use-request';
import { Section } from './section';

const names = {
  threads: 'Threads and their changes',
  snapshots: 'Copies of workspaces',
  journal: 'Writes under way',
  takenBack: 'Taken back from commands',
  cache: 'Cache',
  skills: 'Skills',
  other: 'Configuration and the rest',
};

function size(bytes: number): string {
  const units = ['B', 'kB', 'MB', 'GB', 'TB'];
  const power = Math.min(Math.floor(Math.log10(bytes || 1) / 3), units.length - 1);
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${units[power]}`;
}

export function DiskUse() {
  const { data, error } = useRequest('reins/storage/read', {});
  const row = (name: string, bytes: number) => (
    <tr key={name}>
      <th scope="row">{name}</th>
      <td>{size(bytes)}</td>
    </tr>
  );
  const total = data?.kinds.reduce((sum, { bytes }) => sum + bytes, 0) ?? 0;
  return (
    <Section title="Disk use" error={error}>
      {data && (
        <>
          <table>
            <tbody>{data.kinds.map(({ kind, bytes }) => bytes > 0 && row(names[kind], bytes))}</tbody>
            <tfoot>{row('Total', total)}</tfoot>
          </table>
          <p className="detail">In {data.home}</p>
        </>
      )}
    </Section>
  );
}
