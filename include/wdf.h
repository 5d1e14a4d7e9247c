/* KMDF is not there yet. */
#pragma once

#error "Pinion hosts WDM and NDIS drivers; KMDF (wdf.h) is not implemented yet"
