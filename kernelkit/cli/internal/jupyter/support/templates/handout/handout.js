window.MathJax = {
  // Without these packages a formula can neither fetch nor link to anything.
  tex: {inlineMath: [['$', '$'], ['\\(', '\\)']], packages: {'[-]': ['require', 'autoload', 'html']}},
  options: {enableMenu: false, ignoreHtmlClass: 'tex2jax_ignore|mathjax_ignore|jp-RenderedText|jp-CodeMirrorEditor'},
  svg: {fontCache: 'global'},
};

// A sanitized slider has lost its own script.
document.addEventListener('input', ({target: input}) => {
  const slider = input.closest('.oplab-slider-prerendered');
  if (!slider || input.oninput) return;
  const frame = slider.querySelector('.oplab-slider-frame');
  slider.frames ??= Object.assign(JSON.parse(slider.dataset.frames), {[+frame.dataset.frame]: frame.innerHTML});
  const index = [...slider.querySelectorAll('.oplab-slider-input')].reduce((k, e) => k * (+e.max + 1) + +e.value, 0);
  input.nextElementSibling.textContent = JSON.parse(input.dataset.values)[input.value];
  frame.style.minHeight = frame.offsetHeight + 'px';
  frame.innerHTML = slider.frames[index];
});

// A page that stands alone has no neighbours to link to.
document.addEventListener('DOMContentLoaded', () => {
  for (const link of document.querySelectorAll('body:not(:has(.oplab-nav)) a[href]')) {
    if (/^[^#:]+\.(ipynb|md)(#|$)/.test(link.getAttribute('href'))) link.replaceWith(...link.childNodes);
  }
});
