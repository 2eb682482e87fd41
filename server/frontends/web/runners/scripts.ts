// What runs in a task's containers, for bash. Whatever is the user's comes on standard input, ended by null bytes, as
// arguments end up in the engine's records and the cluster's audit log.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { installedFile } from '../../../installation';
import { limits } from '../../../protocol/limits';

export const volumePath = '/task';
export const workspacePath = `${volumePath}/workspace`;

/** The executable names each of its other files by a hash, so its own stands for the whole build. */
const build = createHash('sha256')
  .update(readFileSync(installedFile('reins.js')))
  .digest('hex');

export const checkImage = `[[ $(sha256sum /opt/reins/reins.js 2>&1) == ${build}* ]] || {
  echo 'The image does not hold the same build of Reins as the backend. Build it again, from this one.' >&2; exit 1; }`;

export const outOfMemory = 'The container ran out of memory. --memory raises the limit.';

/** Once a container has been removed, only its own word tells why a process in it was killed. */
const start = `${checkImage}
trap '[ $? = 137 ] && grep -qs "^oom_kill [1-9]" /sys/fs/cgroup/{memory.events,memory/memory.oom_control} && echo "${outOfMemory}" >&2' EXIT
export HOME=${volumePath}/home REINS_HOME=${volumePath}/reins USER=reins SHELL=$BASH PATH=$PATH:/opt/reins/native`;

const enterWorkspace = `cd ${workspacePath} 2>/dev/null || { echo "The task's volume has lost its files." >&2; exit 1; }`;

/** Its input is the bundle. */
export const checkOut = `${start}
set -e
mkdir -p "$HOME"
git config --global user.name Reins
git config --global user.email reins@localhost
git config --global safe.bareRepository explicit
cat > "$HOME/bundle"
git -c advice.detachedHead=false clone --quiet "$HOME/bundle" ${workspacePath}
rm "$HOME/bundle"
git -C ${workspacePath} remote remove origin`;

/** Its input is the command, and then signs of the backend's life. The repository's code does not get to configure the server. */
export const setUp = `${start}
${enterWorkspace}
IFS= read -r -d '' command || exit
exec 3<&0
(while read -r -t ${limits.web.silenceSeconds} -u 3; do :; done; kill -9 $$) >/dev/null 2>&1 &
bash -c "$command" </dev/null 3<&- 2>&1
code=$?
rm -rf "$REINS_HOME"
exit $code`;

/** Its input is the settings, the instructions, and then JSON-RPC. As a profile, the settings leave the task's own saved rules alone. */
export const serve = (hasNetwork: boolean) => `${start}
${enterWorkspace}
mkdir -p -m 700 "$REINS_HOME"
for file in backend.config.toml AGENTS.md; do
  IFS= read -r -d '' text && printf %s "$text" > "$REINS_HOME/$file" || exit
done
cd /
node /opt/reins/reins.js app-server --contained -p backend -c sandbox_workspace_write.network_access=${hasNetwork}`;

export const asInput = (...texts: string[]) => texts.map((text) => `${text.replaceAll('\0', '')}\0`).join('');
