# Draws the race's table as an SVG bar chart: bench-race | awk -f chart.awk > race.svg
BEGIN { FS = " *\\| *" }

$6 ~ /^[0-9.]+$/ {
	label[++rows] = $2 " (" $4 ")"
	gsub(/`/, "", label[rows])
	gsub(/&/, "\\&amp;", label[rows])
	gsub(/</, "\\&lt;", label[rows])
	ratio[rows] = $6
	if ($6 > most)
		most = $6
}

END {
	left = 450; top = 44; step = 22; scale = 460 / most; bottom = top + rows * step
	printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"970\" height=\"%d\"", bottom + 30
	print " font-family=\"sans-serif\" font-size=\"13\">"
	print "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>"
	printf "<text x=\"16\" y=\"26\" font-size=\"16\" font-weight=\"bold\">%s</text>\n",
		"Times as fast as the best peer"
	for (i = 1; i <= rows; i++) {
		y = top + (i - 1) * step
		printf "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s</text>", left - 8, y + 13, label[i]
		printf "<rect x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"16\" fill=\"%s\"/>",
			left, y, ratio[i] * scale, ratio[i] < 1 ? "#e69f00" : "#0072b2"
		printf "<text x=\"%.1f\" y=\"%d\">%.2f</text>\n",
			left + (ratio[i] < 1 ? 1 : ratio[i]) * scale + 6, y + 13, ratio[i]
	}
	printf "<path stroke=\"#222\" stroke-dasharray=\"3\" d=\"M%.1f %dV%d\"/>", left + scale, top - 4, bottom
	printf "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">the peer</text>\n", left + scale, bottom + 16
	print "</svg>"
}
