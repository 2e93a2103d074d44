site_name: Linkify
site_description: Tag and link educational resources, and work out whom to believe.
use_directory_urls: false  # So that the built site can be read from a folder, with no server.

theme:
  name: readthedocs
  highlightjs: false  # It would be loaded from another host.
extra_css: [style.css]

markdown_extensions:
  - toc: {permalink: "#"}

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - Tutorials:
      - tutorials/site.md
      - tutorials/algorithm.md
      - tutorials/content-lead.md
      - tutorials/ops.md
  - How-to:
      - how-to/courses.md
      - how-to/content.md
      - how-to/collections.md
      - how-to/taggers.md
      - how-to/language-model.md
      - how-to/review.md
      - how-to/aligning.md
      - how-to/correlation.md
      - how-to/comparing.md
      - how-to/web.md
      - how-to/linking.md
      - how-to/recommendations.md
      - how-to/sites.md
      - how-to/paths.md
      - how-to/responses.md
      - how-to/jobs.md
      - how-to/running.md
      - how-to/deploying.md
      - how-to/sizing.md
      - how-to/adding-a-format.md
  - Reference:
      - reference/model.md
      - reference/cli.md
      - reference/api.md
      - reference/client.md
      - reference/files.md
      - reference/books.md
      - Courses:
          - reference/courses/index.md
          - reference/courses/identity.md
          - reference/courses/lessons.md
          - reference/courses/moodle.md
          - reference/courses/qti.md
          - reference/courses/open-edx.md
          - reference/courses/word-pdf-subtitles.md
      - reference/standards.md
      - reference/consensus.md
      - reference/combiner-protocol.md
      - reference/architecture.md
      - measurements.md
