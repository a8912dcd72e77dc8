"""nbconvert's sanitizer shows images, tables and sliders as their source. This one drops only what can run or fetch."""

import json

import nh3

TAGS = nh3.ALLOWED_TAGS | {"input", "label", "progress"}
ATTRIBUTES = {
    **nh3.ALLOWED_ATTRIBUTES,
    "*": {"class", "id", "title", "style"},
    "div": {"data-frames", "data-frame"},
    "input": {"min", "max", "value", "data-values", "disabled", "autocomplete"},
    "progress": {"max", "value"},
    "details": {"open"},
}
STYLES = set(
    """accent-color align-items border-bottom border-collapse border-left border-top color display font-size font-style
    font-variant-numeric font-weight gap margin margin-top max-width min-width opacity overflow-x padding text-align
    vertical-align white-space width""".split()
)


def clean_attribute(tag: str, name: str, value: str) -> str | None:
    if name == "data-frames":  # A slider puts these in the page.
        try:
            return json.dumps([clean_html(str(frame)) for frame in json.loads(value)])
        except (ValueError, TypeError):
            return None
    if name in ("href", "cite") and "".join(c for c in value if c > " ").lower().startswith("data:"):
        return None
    return value


def clean_html(markup: str | bytes) -> str:
    return str(
        nh3.clean(
            markup.decode() if isinstance(markup, bytes) else str(markup),
            tags=TAGS,
            attributes=ATTRIBUTES,
            attribute_filter=clean_attribute,
            set_tag_attribute_values={"input": {"type": "range"}},
            filter_style_properties=STYLES,
            url_schemes={"http", "https", "mailto", "data"},
        )
    )
