import { readFileSync, statSync } from 'node:fs';
import { anchorOf, lineHashes } from '../client/anchors';
import { projectDirectories } from '../config/project';
import type { AnchoredFinding, Finding } from '../protocol/items';
import { limits } from '../protocol/limits';
import { isWithin, realLocation } from '../sandbox/paths';
import { isPrivate, type Secrecy } from '../sandbox/secrecy';

/** Notes what each finding's lines are now. The model names the files, so none outside the project is read. */
export function anchorFindings(findings: Finding[], cwd: string, secrecy: Secrecy): AnchoredFinding[] {
  const root = realLocation(projectDirectories(cwd)[0]);
  return findings.map((finding) => {
    try {
      if (isPrivate(finding.file, secrecy)) return finding;
      const stats = statSync(finding.file);
      if (!stats.isFile() || stats.size > limits.fileBytes || !isWithin(root, realLocation(finding.file)))
        return finding;
      return { ...finding, anchor: anchorOf(finding, lineHashes(readFileSync(finding.file, 'utf8'))) };
    } catch {
      return finding;
    }
  });
}
