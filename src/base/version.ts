import packageJson from '../../package.json' with { type: 'json' };

export const strakeVersion: string = packageJson.version;

/** The image that was published with this build. scripts/build.mjs puts the value in, so no user's variable counts. */
export const publishedImage: string | undefined = process.env.STRAKE_PUBLISHED_IMAGE || undefined;
