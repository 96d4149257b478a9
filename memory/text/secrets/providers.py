"""Credentials that their issuer gives a form of their own, most by a prefix."""

import re
from collections.abc import Iterator

from memory.text.secrets import searching
from memory.text.secrets.randomness import has_random_part
from memory.text.secrets.searching import Span

# Each prefix, with the least number of characters that follow it.
_PREFIXES = {
    "1Password token": (r"ops_(?=eyJ)|A3-(?=[A-Z0-9]{6}-)", 30),
    "age key": (r"AGE-SECRET-KEY-1", 50),
    "Aiven password": (r"AVNS_(?![A-Z_]+\b)", 16),
    "Airtable token": (r"pat[A-Za-z0-9]{14}\.", 60),
    "Alibaba Cloud key": (r"LTAI", 12),
    "Anthropic key": (r"sk-ant-", 20),
    "Atlassian token": (r"ATATT3|ATCTT3|ATBB", 24),
    "AWS key": (r"(?:AKIA|ASIA|ABIA|ACCA)(?=[A-Z0-9]{16}\b)|ABSK(?=\w{40})", 16),
    "Brevo key": (r"xkeysib-|xsmtpsib-", 40),
    "Buildkite token": (r"bk(?:ua|aa|ct)_", 30),
    "CircleCI token": (r"CCIP(?:AT|RJ)_", 30),
    "Databricks token": (r"dapi(?=[0-9a-f]{32})", 32),
    "DigitalOcean token": (r"do[opr]_v1_", 20),
    "Docker Hub token": (r"dckr_[op]at_", 20),
    "Doppler token": (r"dp\.(?:ct|pt|st|sa|said|scim|audit)\.", 30),
    "Dropbox token": (r"sl\.(?=(?:u\.)?[\w-]{60})", 60),
    "Dynatrace token": (r"dt0[a-z]\d\d\.", 60),
    "ElevenLabs key": (r"sk_(?=[0-9a-f]{48}\b)", 48),
    "Figma token": (r"figd_", 30),
    "Firecrawl key": (r"fc-(?=[0-9a-f]{32}\b)", 32),
    "FlowState token": (r"fs_(?:st|lk|ct|at|rt|ac)_", 20),
    "Fly.io token": (r"fo1_|fm[12][ar]?_", 30),
    "GitHub token": (r"gh[pousr]_|github_pat_", 30),
    "GitLab token": (r"gl(?:pat|oas|dt|rt|rtr|cbt|ptt|ft|imt|agent|wt|soat|ffct)-|GR1348941", 20),
    "Google key": (r"AIza(?=[\w-]{35})|ya29\.|GOCSPX-|1//0(?=[\w-]{40})", 24),
    "Grafana token": (r"glsa_|glc_", 30),
    "Groq key": (r"gsk_", 30),
    "HashiCorp token": (r"hv[sbr]\.|[A-Za-z0-9]{14}\.atlasv1\.", 20),
    "Heroku token": (r"HRKU-", 30),
    "HubSpot token": (r"pat-(?:na|eu)\d-", 30),
    "Langfuse key": (r"sk-lf-", 30),
    "LangSmith key": (r"lsv2_(?:pt|sk)_", 30),
    "Linear key": (r"lin_(?:api|oauth)_", 30),
    "Mailgun key": (r"key-(?=[0-9a-f]{32}\b)", 32),
    "Mapbox token": (r"sk\.(?=eyJ)", 40),
    "Neon key": (r"napi_(?=[a-z0-9]{40})", 40),
    "Neon password": (r"npg_(?![a-z]+\b)(?=[A-Za-z0-9]{12})", 12),
    "Netlify token": (r"nf[pcoub]_", 30),
    "New Relic key": (r"NR(?:AK|AA|II|IQ)-", 24),
    "Notion token": (r"ntn_|secret_(?=[A-Za-z0-9]{43})", 30),
    "NVIDIA key": (r"nvapi-", 30),
    "OpenRouter key": (r"sk-or-v1-", 20),
    "OpenAI key": (r"sk-(?:proj|svcacct|admin)-|sk-(?=[A-Za-z0-9]{20})", 20),
    "package registry token": (r"npm_|hf_|pypi-(?=Ag)|rubygems_|oy2(?=[a-z0-9]{43})|CLOJARS_|AKCp", 30),
    "Perplexity key": (r"pplx-", 30),
    "Pinecone key": (r"pcsk_", 30),
    "PlanetScale token": (r"pscale_(?:tkn|pw|oauth)_", 30),
    "PostHog key": (r"ph[xs]_", 30),
    "Postman key": (r"PMAK-", 40),
    "Pulumi token": (r"pul-(?=[0-9a-f]{40})", 40),
    "Render key": (r"rnd_", 24),
    "Replicate token": (r"r8_", 30),
    "Resend key": (r"re_(?=[A-Za-z0-9]{8}_[A-Za-z0-9]{20})", 28),
    "SendGrid key": (r"SG\.(?=[\w-]{20,24}\.)", 40),
    "Sentry token": (r"sntry[su]_", 30),
    "Shopify token": (r"shp(?:at|ca|pa|ss)_", 30),
    "Slack token": (r"(?:xox[abcdeprs]|xapp)-(?=\d)", 11),
    "SonarQube token": (r"sq[apu]_", 30),
    "Square token": (r"sq0(?:atp|csp)-|EAAA(?=[\w-]{56})", 20),
    "Stripe key": (r"[sr]k_(?:live|test|prod)_|whsec_", 16),
    "Supabase key": (r"sbp_|sb_secret_", 20),
    "Tailscale key": (r"tskey-", 20),
    "Tavily key": (r"tvly-", 24),
    "Telegram bot token": (r"(?:bot)?\d{8,10}:(?=AA)", 33),
    "Twilio key": (r"SK(?=[0-9a-f]{32}\b)", 32),
    "Vercel token": (r"vc[pkiar]_", 24),
    "xAI key": (r"xai-", 40),
}
_OTHER_FORMS = {
    "JSON web token": r"(?<!-)eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}+",
    "Mailchimp key": r"[0-9a-f]{32}-us\d{1,2}\b",
    "Azure client secret": r"[\w~.-]{3}\dQ~[\w~.-]{31,34}",
    "Discord bot token": r"[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,40}",
    "password hash": r"\$(?:2[abxy]|apr1|[156y]|argon2(?:id?|d))\$[\w./$=,+]{20,200}",
}
_FORMS = {
    kind: rf"(?:{prefix})(?=[\w.+/=-]{{{least}}})(?:[\w+/=-]|\.(?=[\w-]))++"
    for kind, (prefix, least) in _PREFIXES.items()
} | _OTHER_FORMS
_ANY = re.compile(rf"(?<!\w)(?:{'|'.join(_FORMS.values())})", re.A)
_WORDS = re.compile(r"[A-Za-z\d]+[_.-][a-z]{2,}[_.-][a-z]{2,}[A-Za-z]*[_./-]")
"""A name such as `hf_hub_download_timeout_in_seconds` has a prefix too."""

# The first and the last line of a private key. One that was cut off runs to the end of the text.
_KEY_BEGINS = re.compile(r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----|PuTTY-User-Key-File-\d:")
_KEY_ENDS = re.compile(r"-----END [A-Z0-9 ]{0,60}-----|Private-MAC: \w*|\Z")


def tokens(text: str, lower: str) -> Iterator[tuple[str, Span]]:
    at = 0
    for start in searching.places(text, ("-----BEGIN ", "PuTTY-")):
        if start >= at and _KEY_BEGINS.match(text, start) and (ends := _KEY_ENDS.search(text, start)):
            at = ends.end()
            yield "private key", (start, at)
    for word in searching.long_words(lower, 16):
        for match in _ANY.finditer(text, *word):
            beginning = match[0][:32]
            is_a_name = _WORDS.match(beginning) and not has_random_part(beginning)
            if not is_a_name and "xxxxxxxx" not in beginning.lower():
                yield _kind_at(text, match.start()), match.span()


def _kind_at(text: str, start: int) -> str:
    return next(kind for kind, form in _FORMS.items() if re.compile(form, re.A).match(text, start))
