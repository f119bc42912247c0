/* The files of assets/, which the build embeds. Each ends with a NUL. Private to render. */
#ifndef LOOPSCOPE_RENDER_HTML_ASSETS_H
#define LOOPSCOPE_RENDER_HTML_ASSETS_H

extern const unsigned char HTML_FRAME[];  /* page.html */
extern const unsigned char HTML_STYLE[];  /* the style sheets */
extern const unsigned char HTML_SCRIPT[]; /* the scripts, joined into one module */

#endif
