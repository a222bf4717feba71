/** Apicurio's own API, which alone knows its global ids. */
import { z } from 'zod';
import { isJsonObject } from '../../codecs/avro/model.ts';
import type { Entry } from './registered.ts';
import { type RegistryLink, type Reply, shaped, UNEXPECTED } from './registry-link.ts';

const API_PATH = /\/apis\/(registry|ccompat)\/(v\d+)\/$/;
/** A wrong URL gives a plain NotFoundException. */
const NO_SUCH_ID = /^(Artifact|Content|Version)NotFoundException$/;

const References = z.array(
  z.object({ groupId: z.string().nullish(), artifactId: z.string(), version: z.string() }),
);

export class Apicurio {
  /** Undefined unless the URL is that of one of Apicurio's two APIs. It serves them side by side. */
  static at(link: RegistryLink): Apicurio | undefined {
    const [, api, version] = API_PATH.exec(link.root.pathname) ?? [];
    if (api === 'ccompat') return new Apicurio(link, new URL('../../registry/v2/', link.root), link.root);
    if (api !== 'registry') return undefined;
    return new Apicurio(
      link,
      link.root,
      new URL(`../../ccompat/${version === 'v2' ? 'v6' : 'v7'}/`, link.root),
    );
  }

  private constructor(
    private readonly link: RegistryLink,
    private readonly root: URL,
    readonly confluentRoot: URL,
  ) {}

  async entry(kind: 'global' | 'content', id: string): Promise<Entry | undefined> {
    const path = `ids/${kind}Ids/${id}`;
    const reply = await this.link.ask(new URL(path, this.root), (reply) =>
      reply.status === 404 && NO_SUCH_ID.test(reply.failure.name ?? '') ? undefined : content(reply),
    );
    return reply && this.withReferences(path, reply);
  }

  private async withReferences(path: string, reply: Reply): Promise<Entry> {
    // Early releases of version 2 have no references.
    const listed = await this.link.ask(new URL(`${path}/references`, this.root), (reply) =>
      reply.status === 404 ? [] : shaped(reply, References),
    );
    const references = listed.map(({ groupId, artifactId, version }) => {
      const steps = ['groups', groupId ?? 'default', 'artifacts', artifactId, 'versions', version];
      const id = steps.map(encodeURIComponent).join('/');
      const url = new URL(this.root.pathname.endsWith('/v2/') ? id : `${id}/content`, this.root);
      return { id, load: async () => this.withReferences(id, await this.link.ask(url, content)) };
    });
    return { text: reply.text, type: typeOf(reply.json), references };
  }
}

/** A proxy's sign-in page also comes with status 200. */
function content(reply: Reply): Reply | typeof UNEXPECTED {
  return reply.status === 200 && !/^\s*(<|$)/.test(reply.text) ? reply : UNEXPECTED;
}

/** Content comes without its type. */
function typeOf(json: unknown): string {
  if (json === undefined) return 'of another kind';
  return isJsonObject(json) && ('$schema' in json || json.type === 'object') ? 'JSON' : 'AVRO';
}
