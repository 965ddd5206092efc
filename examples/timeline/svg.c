/* Draws the one-thread sort, and under it to the same scale a row for each lane and worker. */
#include "timeline.h"

#include <string.h>

/* In pixels. */
enum {
	WIDTH = 960,
	MARGIN = 16,
	PLOT_LEFT = 96,
	PLOT_WIDTH = WIDTH - PLOT_LEFT - 80,
	PLOT_TOP = 52,
	ROW = 26,
	BAR = 20,
	BASELINE = 15, /* of a row's text */
	LANES_TOP = PLOT_TOP + 2 * ROW - 8,
	FOOT = 68, /* the axis and the legend */
	LETTER = 7
};

struct canvas {
	FILE *file;
	double pixels_per_ns;
	int rows_per_lane;
};

static double x_of(const struct canvas *canvas, uint64_t ns)
{
	return (double)PLOT_LEFT + (double)ns * canvas->pixels_per_ns;
}

static int row_top(const struct canvas *canvas, int top, unsigned lane, bool is_worker)
{
	return top + ROW * ((int)lane * canvas->rows_per_lane + is_worker);
}

/* One path for each phase keeps the file small. */
static void draw_recording(const struct canvas *canvas, const struct recording *recording, int top)
{
	for (int phase = PHASE_FIRST; phase <= PHASE_LAST; phase++) {
		bool open = false;

		for (size_t i = 0; i < recording->count; i++) {
			const struct psort_event *const event = &recording->events[i];
			const double x = x_of(canvas, event->start_ns);

			if ((int)event->phase != phase)
				continue;
			if (!open)
				fprintf(canvas->file, "<path fill=\"%s\" d=\"",
					phase_styles[phase].colour);
			open = true;
			fprintf(canvas->file, "M%.2f %dv%dH%.2fv-%dz", x,
				row_top(canvas, top, event->worker,
					phase == PSORT_PHASE_WORKER_SORT),
				BAR, x_of(canvas, event->end_ns), BAR);
		}
		if (open)
			fputs("\"/>\n", canvas->file);
	}
	fprintf(canvas->file, "<text x=\"%.1f\" y=\"%d\" font-weight=\"bold\">%.1f ms</text>\n",
		x_of(canvas, recording->duration_ns) + 8, top + BASELINE,
		(double)recording->duration_ns / 1e6);
}

static void draw_labels(const struct canvas *canvas, unsigned lanes)
{
	fprintf(canvas->file, "<text x=\"%d\" y=\"%d\">one thread</text>\n", MARGIN,
		PLOT_TOP + BASELINE);
	for (unsigned lane = 0; lane < lanes; lane++)
		for (int row = 0; row < canvas->rows_per_lane; row++)
			fprintf(canvas->file, "<text x=\"%d\" y=\"%d\">%s %u</text>\n", MARGIN,
				row_top(canvas, LANES_TOP, lane, row) + BASELINE,
				row ? "worker" : "lane", lane);
}

/* Returns the least of 1, 2, 5, 10, 20 and so on that cuts the span into at most ten steps. */
static uint64_t tick_ns(uint64_t span_ns)
{
	uint64_t power = 1;

	while (50 * power < span_ns)
		power *= 10;
	return span_ns <= 10 * power ? power : span_ns <= 20 * power ? 2 * power : 5 * power;
}

static void draw_axis(const struct canvas *canvas, uint64_t span_ns, int bottom)
{
	for (uint64_t ns = 0; ns <= span_ns; ns += tick_ns(span_ns))
		fprintf(canvas->file,
			"<path stroke=\"#e4e4e4\" d=\"M%.1f %dV%d\"/>"
			"<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\" fill=\"#666\">%g "
			"ms</text>\n",
			x_of(canvas, ns), PLOT_TOP - 6, bottom, x_of(canvas, ns), bottom + 16,
			(double)ns / 1e6);
}

static bool has_phase(const struct recording *recording, int phase)
{
	for (size_t i = 0; i < recording->count; i++)
		if ((int)recording->events[i].phase == phase)
			return true;
	return false;
}

static void draw_legend(FILE *file, const struct timeline *timeline, int y)
{
	int x = PLOT_LEFT;

	for (int phase = PHASE_FIRST; phase <= PHASE_LAST; phase++) {
		const struct phase_style *const style = &phase_styles[phase];

		if (!has_phase(&timeline->one_thread, phase) &&
		    !has_phase(&timeline->parallel, phase))
			continue;
		fprintf(file,
			"<rect x=\"%d\" y=\"%d\" width=\"12\" height=\"12\" fill=\"%s\"/>"
			"<text x=\"%d\" y=\"%d\">%s</text>\n",
			x, y - 11, style->colour, x + 17, y, style->name);
		x += 38 + LETTER * (int)strlen(style->name);
	}
}

static void draw_title(FILE *file, const struct timeline *timeline)
{
	const unsigned lanes = timeline->parallel.lanes;

	fprintf(file, "<text x=\"%d\" y=\"28\" font-size=\"16\" font-weight=\"bold\">", MARGIN);
	fprintf(file, "%zu names on %u %s%s", timeline->rows, lanes,
		timeline->transport ? "worker" : "thread", lanes == 1 ? "" : "s");
	if (timeline->transport)
		fprintf(file, " over %s", timeline->transport);
	if (timeline->codec)
		fprintf(file, ", %s codec", timeline->codec);
	fprintf(file, ": %.2f times the speed of one thread</text>\n",
		(double)timeline->one_thread.duration_ns / (double)timeline->parallel.duration_ns);
}

void write_svg(FILE *file, const struct timeline *timeline)
{
	const struct recording *const one = &timeline->one_thread, *const all = &timeline->parallel;
	const uint64_t span_ns =
		one->duration_ns > all->duration_ns ? one->duration_ns : all->duration_ns;
	const struct canvas canvas = { file, (double)PLOT_WIDTH / (double)span_ns,
				       timeline->transport ? 2 : 1 };
	const int bottom = row_top(&canvas, LANES_TOP, all->lanes, false);

	fprintf(file,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
		"viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"13\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
		WIDTH, bottom + FOOT, WIDTH, bottom + FOOT);
	draw_title(file, timeline);
	draw_axis(&canvas, span_ns, bottom);
	draw_labels(&canvas, all->lanes);
	draw_recording(&canvas, one, PLOT_TOP);
	draw_recording(&canvas, all, LANES_TOP);
	draw_legend(file, timeline, bottom + FOOT - MARGIN);
	fputs("</svg>\n", file);
}
