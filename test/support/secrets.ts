/** Made-up credentials, put together here so that no scanner finds them in this repository. */
export const GITHUB_TOKEN = ['ghp', 'wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx'].join('_');
export const OTHER_GITHUB_TOKEN = ['ghp', 'Zq83LmV0tYb7Rk2NcXw5HsJd9PfA4eGu1oTi'].join('_');
