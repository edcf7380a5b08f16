// Runs in each rendered page before the page's own scripts. browser.py calls what it defines.
((start, routeParameter) => {
  // A page may give these names to things of its own.
  const {Event, Promise, URLSearchParams, getComputedStyle} = window;

  // Addresses often hold the time or a random number, and must come out the same in each round.
  // The clock creeps as it is read, so that a script that waits for it does get on.
  let seed = 1, reads = 0, timers = new Set(), changes = 0;
  const random = Math.random = () => (seed = seed * 48271 % 2147483647) / 2147483647;
  crypto.getRandomValues = array => {
    const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
    bytes.forEach((_, n) => bytes[n] = random() * 256);
    return array;
  };
  crypto.randomUUID = () =>
    'xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx'.replace(/x/g, () => (random() * 16 | 0).toString(16));
  const elapsed = performance.now = () => 50 * Math.floor(++reads / 1000);
  const now = Date.now = () => start + elapsed();
  Date = new Proxy(Date, {
    construct: (date, args, type) => Reflect.construct(date, args.length ? args : [now()], type),
  });
  const set = setTimeout, clear = clearTimeout;
  setTimeout = (action, delay, ...args) => {
    const id = set(action, delay, ...args);
    if (!(delay > 1500)) timers.add(id), set(() => timers.delete(id), delay);
    return id;
  };
  clearTimeout = id => (timers.delete(id), clear(id));
  for (const name of ['RTCPeerConnection', 'webkitRTCPeerConnection', 'WebTransport'])
    delete window[name];

  const observer = new MutationObserver(() => changes++);
  const watch = root =>
    observer.observe(root, {subtree: true, childList: true, characterData: true});
  watch(document);

  // A closed root cannot be reached from its host, so each is noted as it is made.
  const roots = new WeakMap(), attach = Element.prototype.attachShadow;
  Element.prototype.attachShadow = function (options) {
    const root = attach.call(this, options);
    roots.set(this, root);
    watch(root);
    return root;
  };
  const shadowOf = element => roots.get(element) ?? element.shadowRoot;

  // The address under which a link to `#/route` or `#!route` is crawled.
  const routeAddress = link => {
    if (link.origin !== location.origin || !/^#[/!]/.test(link.hash)) return null;
    let route = link.hash.slice(1).split('#')[0];
    // Some sites link to a heading as `#/route?id=heading`.
    const [, path, heading] = route.match(/^([^?]*)\?\w+=([^&]*)$/) ?? [];
    const id = new URLSearchParams(`id=${heading}`).get('id');
    if (path === location.hash.slice(1).split('?')[0] && document.getElementById(id)) route = path;
    const address = link.href.split('#')[0];
    if (/^!?\/?$/.test(route)) return address;
    const value = encodeURIComponent(route).replaceAll('%2F', '/');
    return `${address}${link.search ? '&' : '?'}${routeParameter}=${value}`;
  };

  // Copies what is shown: a host holds its shadow tree, and a slot gives way to what fills it.
  const copy = (node, parent, inert) => {
    const isInShadow = () => node.getRootNode() instanceof ShadowRoot;
    if (node instanceof HTMLSlotElement && isInShadow()) {
      for (const child of node.assignedNodes({flatten: true})) copy(child, parent, inert);
    } else if (!(node instanceof HTMLStyleElement && isInShadow())) {
      const twin = parent.appendChild(inert.importNode(node, node instanceof HTMLTemplateElement));
      const address = node instanceof HTMLAnchorElement && routeAddress(node);
      if (address) twin.setAttribute('href', address);
      for (const child of (shadowOf(node) ?? node).childNodes) copy(child, twin, inert);
    }
  };

  const scrollers = () => [
    document.scrollingElement ?? document.documentElement,
    ...[...document.querySelectorAll('body *')].filter(element =>
      element.scrollHeight > element.clientHeight &&
      /auto|scroll/.test(getComputedStyle(element).overflowY)),
  ];
  const nextFrame = requestAnimationFrame.bind(window);

  window.__tamis = {
    activity: () => timers.size ? null : changes,

    // A screen at a time, so that everything on the way comes into view. Gives the screens taken.
    async scroll(most) {
      const boxes = scrollers();
      // Styles are not loaded, so a page that expects to be scrolled may fit on the screen.
      document.dispatchEvent(new Event('scroll', {bubbles: true}));
      for (let screens = 1; ; screens++) {
        const moved = boxes.filter(box => {
          const top = box.scrollTop;
          box.scrollBy({top: Math.min(box.clientHeight, innerHeight), behavior: 'instant'});
          return box.scrollTop > top;
        });
        await new Promise(done => nextFrame(() => nextFrame(done)));
        if (!moved.length || screens >= most) return screens;
      }
    },

    markup() {
      const inert = document.implementation.createHTMLDocument();
      const holder = inert.createElement('div');
      copy(document.documentElement, holder, inert);
      return (document.compatMode === 'CSS1Compat' ? '<!DOCTYPE html>' : '') + holder.innerHTML;
    },
  };
})
