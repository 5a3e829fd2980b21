/*
 * FORMAT(ID, name, commands, the writer of a profile or NULL, suffixes...). Files that jpns names
 * get the first suffix. If a command has two formats with one suffix, the later row takes it.
 */
/* clang-format off */
FORMAT(TEXT, text, IN_WHY | IN_DUMP | IN_HEAP | IN_SAMPLE | IN_REPORT, report_profile_text, ".txt")
FORMAT(HTML, html, IN_SAMPLE | IN_REPORT, report_profile_html, ".html", ".htm")
FORMAT(SVG, svg, IN_SAMPLE | IN_REPORT, report_profile_svg, ".svg")
FORMAT(COLLAPSED, collapsed, IN_SAMPLE | IN_REPORT, report_profile_collapsed,
    ".collapsed", ".folded", ".txt")
FORMAT(JSON, json, IN_WHY | IN_DUMP | IN_HEAP | IN_SAMPLE | IN_REPORT, report_profile_json, ".json")
FORMAT(JSTACK, jstack, IN_DUMP, NULL, ".jstack", ".tdump")
FORMAT(PPROF, pprof, IN_SAMPLE | IN_REPORT, report_profile_pprof, ".pb.gz", ".pprof", ".pb")
FORMAT(SPEEDSCOPE, speedscope, IN_SAMPLE | IN_REPORT, report_profile_speedscope,
    ".speedscope.json", ".speedscope")
FORMAT(JFR, jfr, IN_SAMPLE, NULL, ".jfr")
