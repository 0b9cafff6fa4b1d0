import { defineBrowserProvider } from "@vitest/browser";

/**
 * Lets vitest run in a browser that Playwright cannot drive. Its page reports by itself, so no driver is needed.
 * `launch(url)` resolves to the function that closes the browser.
 */
export function stockBrowser(name, launch) {
  return defineBrowserProvider({
    name,
    providerFactory() {
      const closers = [];
      return {
        name,
        supportsParallelism: false,
        getCommandsContext: () => ({}),
        openPage: async (_, url) => void closers.push(await launch(url)),
        close: async () => void (await Promise.all(closers.splice(0).map((close) => close()))),
      };
    },
  });
}
